//! What dimensions and their values are called.

use crate::{
    clicks::Dimension,
    stats::{NONE, OTHER},
    web::ui::words,
};

/// For one value, and for the list.
pub fn dimension(dimension: Dimension) -> (&'static str, &'static str) {
    match dimension {
        Dimension::Country => ("Country", "Countries"),
        Dimension::Region => ("Region", "Regions"),
        Dimension::City => ("City", "Cities"),
        Dimension::Device => ("Device", "Devices"),
        Dimension::Browser => ("Browser", "Browsers"),
        Dimension::Os => ("System", "Operating systems"),
        Dimension::Referrer => ("Referrer", "Referrers"),
        Dimension::Language => ("Language", "Languages"),
        Dimension::Via => ("Via", "Clicked or scanned"),
        Dimension::UtmSource => ("Source", "Campaign sources"),
        Dimension::UtmMedium => ("Medium", "Campaign mediums"),
        Dimension::UtmCampaign => ("Campaign", "Campaigns"),
        Dimension::Destination => ("Destination", "Destinations served"),
    }
}

pub fn value(dimension: Dimension, value: &str) -> String {
    match (dimension, value) {
        (_, OTHER) => "All others".into(),
        (Dimension::Referrer, NONE) => "Direct or unknown".into(),
        (Dimension::Via, NONE) => "Clicked".into(),
        (Dimension::Via, _) => "QR code".into(),
        (Dimension::Destination, NONE) => "Main destination".into(),
        (Dimension::UtmSource | Dimension::UtmMedium | Dimension::UtmCampaign, NONE) => "Not set on the visit".into(),
        (_, NONE) => "Unknown".into(),
        (Dimension::Country, code) => country_emoji::code_to_name(code).unwrap_or(code).into(),
        (Dimension::Language, code) => {
            let language = isolang::Language::from_639_1(code).or_else(|| isolang::Language::from_639_3(code));
            language.map_or(code, |language| language.to_name()).into()
        }
        (Dimension::Device, device) => words::capitalised(device),
        (Dimension::Destination, url) => words::place(url),
        (_, value) => value.into(),
    }
}
