//! The tags and attributes of XML, without their namespaces.

use super::input::{CUT_SHORT, line_at};
use quick_xml::Reader;
use quick_xml::events::{BytesStart, Event};

pub const MAX_DEPTH: usize = 32;

/// The value of an attribute, which is empty if it is left out.
pub fn attribute(tag: &BytesStart, key: &str) -> Vec<u8> {
    let mut attributes = tag.attributes();
    let mut all = attributes.with_checks(false).map_while(Result::ok);
    let found = all.find(|found| found.key.local_name().as_ref() == key.as_bytes());
    found.map(|found| found.value.trim_ascii().to_vec()).unwrap_or_default()
}

/// The same as text, with `&amp;` and its like spelt out.
pub fn text_attribute(tag: &BytesStart, key: &str) -> String {
    let escaped = String::from_utf8_lossy(&attribute(tag, key)).into_owned();
    quick_xml::escape::unescape(&escaped).map(String::from).unwrap_or(escaped)
}

pub fn next_event<'a>(reader: &mut Reader<&'a [u8]>) -> Result<Event<'a>, String> {
    reader.read_event().map_err(|cause| format!("{:.200}; the XML is damaged or cut short", cause.to_string()))
}

/// Gives `take` each tag, and its path such as `/model/build/item`. An error gets the line.
pub fn each_tag(bytes: &[u8], mut take: impl FnMut(&[u8], &BytesStart) -> Result<(), String>) -> Result<(), String> {
    let mut reader = Reader::from_reader(bytes);
    reader.config_mut().expand_empty_elements = true;
    let (mut path, mut starts) = (Vec::new(), Vec::new());
    let mut walk = || loop {
        match next_event(&mut reader)? {
            Event::Start(_) if starts.len() == MAX_DEPTH => return Err(format!("the XML is over {MAX_DEPTH} deep")),
            Event::Start(tag) => {
                starts.push(path.len());
                path.push(b'/');
                path.extend_from_slice(tag.local_name().as_ref());
                take(&path, &tag)?;
            }
            Event::End(_) if starts.len() == 1 => return Ok(()),
            Event::End(_) => path.truncate(starts.pop().unwrap_or_default()),
            Event::Eof => return Err(CUT_SHORT.to_string()),
            _ => {}
        }
    };
    walk().map_err(|cause| format!("{}: {cause}", line_at(bytes, reader.buffer_position() as usize)))
}
