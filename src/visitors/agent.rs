//! Sorts a user agent into coarse families.

use std::{cell::RefCell, hash::BuildHasher};

use foldhash::HashMap;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::bots::{self, Visitor};

const MOST_REMEMBERED: usize = 28_000;
/// Real browsers say who they are well within this.
const MOST_BYTES_READ: usize = 600;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum Device {
    Desktop,
    Mobile,
    Tablet,
    #[default]
    Other,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub enum System {
    #[serde(rename = "iOS", alias = "ios")]
    Ios,
    #[serde(alias = "android")]
    Android,
    #[serde(alias = "windows")]
    Windows,
    #[serde(rename = "macOS", alias = "macos")]
    MacOs,
    #[serde(alias = "linux")]
    Linux,
    #[serde(rename = "ChromeOS", alias = "chromeos")]
    ChromeOs,
    #[default]
    #[serde(alias = "other")]
    Other,
}

impl Device {
    pub const ALL: [Self; 4] = [Self::Desktop, Self::Mobile, Self::Tablet, Self::Other];

    pub fn name(self) -> &'static str {
        ["desktop", "mobile", "tablet", "other"][self as usize]
    }
}

impl System {
    pub const ALL: [Self; 7] =
        [Self::Ios, Self::Android, Self::Windows, Self::MacOs, Self::Linux, Self::ChromeOs, Self::Other];

    pub fn name(self) -> &'static str {
        ["iOS", "Android", "Windows", "macOS", "Linux", "ChromeOS", "Other"][self as usize]
    }
}

/// The first family with a marker wins. Those that borrow another's name come before it.
const BROWSERS: &[(&str, &[&str])] = &[
    ("Instagram", &["instagram"]),
    ("Facebook", &["fban/", "fbav/", "fb_iab", "metaiab"]),
    ("TikTok", &["musical_ly", "bytedancewebview", "tiktok", "trill_"]),
    ("LinkedIn", &["linkedinapp"]),
    ("Snapchat", &["snapchat"]),
    ("Pinterest", &["[pinterest/"]),
    ("WeChat", &["micromessenger"]),
    ("LINE", &[" line/"]),
    ("Google app", &[" gsa/"]),
    ("Edge", &["edg/", "edge/", "edga/", "edgios/"]),
    ("Opera", &["opr/", "opera", "opt/", "opx/", "opios/"]),
    ("Samsung Internet", &["samsungbrowser"]),
    ("Yandex", &["yabrowser"]),
    ("Vivaldi", &["vivaldi"]),
    ("Brave", &["brave"]),
    ("DuckDuckGo", &["duckduckgo/", "ddg/"]),
    ("UC Browser", &["ucbrowser", "ucweb"]),
    ("Firefox", &["firefox/", "fxios/"]),
    ("Android WebView", &["; wv)"]),
    ("Chrome", &["chrome/", "crios/", "chromium/"]),
    ("Internet Explorer", &["msie ", "trident/"]),
];
const SAFARI: u8 = BROWSERS.len() as u8 + 1;

const SYSTEMS: &[(System, &[&str])] = &[
    (System::Other, &["windows phone", "xbox", "tizen", "web0s", "webos", "kaios", "playstation"]),
    (System::Android, &["android", "silk/"]),
    (System::Ios, &["iphone", "ipad", "ipod", "crios/", "fxios/", "edgios/"]),
    (System::Windows, &["windows"]),
    (System::ChromeOs, &["cros "]),
    (System::MacOs, &["macintosh", "mac os x"]),
    (System::Linux, &["linux"]),
];

const LIVING_ROOM: &[&str] = &[
    "smart-tv",
    "smarttv",
    "hbbtv",
    "android tv",
    "googletv",
    "crkey",
    "; aft",
    "bravia",
    "roku",
    "xbox",
    "playstation",
    "nintendo",
    "oculus",
];

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Agent {
    pub visitor: Visitor,
    pub device: Device,
    pub system: System,
    /// 0 for any other, then a place in `BROWSERS`, then `SAFARI`.
    browser: u8,
}

impl Agent {
    /// Remembers recent answers by hash, so that a flood of distinct or huge strings takes no more memory.
    pub fn of(user_agent: &str) -> Self {
        thread_local!(static KNOWN: RefCell<HashMap<u64, Agent>> = RefCell::default());
        let user_agent = &user_agent[..user_agent.floor_char_boundary(MOST_BYTES_READ)];
        KNOWN.with_borrow_mut(|known| {
            if known.len() >= MOST_REMEMBERED {
                known.clear();
            }
            *known
                .entry(known.hasher().hash_one(user_agent))
                .or_insert_with(|| Self::parse(&user_agent.to_ascii_lowercase()))
        })
    }

    pub fn person(device: Device, system: System) -> Self {
        Self { device, system, ..Self::default() }
    }

    pub fn browser(self) -> &'static str {
        match self.browser {
            0 => "Other",
            SAFARI => "Safari",
            place => BROWSERS[usize::from(place) - 1].0,
        }
    }

    /// Every name that [`Self::browser`] can return.
    pub fn browsers() -> Vec<&'static str> {
        (0..=SAFARI).map(|browser| Self { browser, ..Self::default() }.browser()).collect()
    }

    fn parse(text: &str) -> Self {
        let has = |markers: &[&str]| markers.iter().any(|marker| text.contains(marker));
        let system = SYSTEMS.iter().find(|(_, markers)| has(markers)).map_or(System::Other, |(system, _)| *system);
        let device = match system {
            _ if has(LIVING_ROOM) => Device::Other,
            _ if has(&["ipad", "tablet;", "kindle"]) => Device::Tablet,
            _ if has(&["mobi", "iphone", "ipod", "opera mini"]) => Device::Mobile,
            System::Android | System::Ios => Device::Tablet,
            System::Other if !has(&["x11"]) => Device::Other,
            _ => Device::Desktop,
        };
        let browser = match BROWSERS.iter().position(|(_, markers)| has(markers)) {
            Some(place) => place as u8 + 1,
            None if matches!(system, System::Ios | System::MacOs) && has(&["applewebkit"]) => SAFARI,
            None => 0,
        };
        Self { visitor: bots::classify(text), device, system, browser }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::{jumble, seeded};

    proptest! {
        #![proptest_config(seeded(500))]

        #[test]
        fn any_user_agent_gets_a_listed_family_whatever_its_case(
            text in jumble("Mozilla/5.0 ¦AppleWebKit/¦Chrome/¦iPhone¦Android¦Mobile¦bot¦[FB¦WhatsApp¦@¦a.b¦é¦;"),
            repeats in 1..12_usize,
        ) {
            let agent = Agent::of(&text.repeat(repeats));
            prop_assert!(Agent::browsers().contains(&agent.browser()));
            prop_assert_eq!(agent, Agent::of(&text.repeat(repeats).to_ascii_uppercase()));
        }
    }
}
