//! What a scene may say about how a frame is drawn.

use super::{FieldInfo, Location};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// How far each point is from where the first pane has it. No solver gives this field: a comparison paints it.
pub const DIFFERENCE: FieldInfo = FieldInfo::new("difference", "Distance from the first pane", "m", Location::Nodes, 1);

/// Red, green and blue, written as `#rrggbb`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "String", into = "String")]
pub struct Color(pub [u8; 3]);

impl TryFrom<String> for Color {
    type Error = &'static str;
    fn try_from(text: String) -> Result<Self, Self::Error> {
        let digits = text.strip_prefix('#').filter(|digits| digits.len() == 6);
        let [_, red, green, blue] = digits
            .and_then(|digits| u32::from_str_radix(digits, 16).ok())
            .ok_or(r##"write a colour as "#rrggbb""##)?
            .to_be_bytes();
        Ok(Self([red, green, blue]))
    }
}

impl From<Color> for String {
    fn from(Color([red, green, blue]): Color) -> Self {
        format!("#{red:02x}{green:02x}{blue:02x}")
    }
}

/// What of a body is drawn.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Drawn {
    #[default]
    Surface,
    Points,
    /// A line between each two corners of every cell, coloured by its strain.
    Springs,
}
