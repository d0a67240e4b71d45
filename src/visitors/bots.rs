//! Tells programs from people by the shape of a user agent, so that the rules hold for programs not yet written.

use std::sync::LazyLock;

use aho_corasick::AhoCorasick;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Visitor {
    #[default]
    Person,
    /// Fetches a link to show a card for it in a chat or a feed.
    Preview,
    Bot,
}

/// Programs that draw a card for a link.
const PREVIEWS: &[&str] = &[
    "facebookexternalhit",
    "facebot",
    "twitterbot",
    "linkedinbot",
    "slackbot",
    "slack-imgproxy",
    "discordbot",
    "telegrambot",
    "pinterestbot",
    "redditbot",
    "mastodon/",
    "pleroma",
    "akkoma",
    "misskey",
    "gotosocial",
    "cardyb",
    "embedly",
    "iframely",
    "vkshare",
    "kakaotalk-scrap",
    "mattermost-bot",
    "synapse",
    "preview",
    "unfurl",
];

/// What programs call themselves, and how they leave an address. No browser does either.
const PROGRAMS: &[&str] = &[
    "bot",
    "crawl",
    "spider",
    "scrap",
    "slurp",
    "fetch",
    "scan",
    "monitor",
    "check",
    "audit",
    "validat",
    "verif",
    "inspect",
    "index",
    "archiv",
    "probe",
    "uptime",
    "synthetic",
    "research",
    "survey",
    "analy",
    "finder",
    "favicon",
    "proxy",
    "feed",
    "-agent",
    "agent/",
    "-user/",
    "headless",
    "phantomjs",
    "playwright",
    "puppeteer",
    "selenium",
    "lighthouse",
    "pingdom",
    "gtmetrix",
    "ptst/",
    "google-",
    "-google",
    "http:",
    "https:",
    "www.",
    ".com",
    ".org",
    ".net/",
    ".io",
    ".ai",
];

/// Parts of real browsers' strings that would pass for one of the above.
const HARMLESS: &[&str] = &["cubot", "googletv", ".ios", ".air", "channel/google-"];

/// A browser begins like this…
const OPENINGS: &[&str] =
    &["mozilla/", "opera", "ucweb", "lynx/", "links (", "elinks", "w3m/", "dillo", "netsurf", "mqqbrowser", "dolphin "];
/// …and one that says `Mozilla` goes on to name its engine.
const ENGINES: &[&str] = &[
    "gecko",
    "webkit",
    "msie",
    "trident",
    "presto",
    "opera",
    "khtml",
    "konqueror",
    "goanna",
    "netfront",
    "ladybird",
    "browser",
];

/// `text` is in lower case.
pub fn classify(text: &str) -> Visitor {
    static MARKERS: LazyLock<AhoCorasick> = LazyLock::new(|| {
        let markers = HARMLESS.iter().chain(PREVIEWS).chain(PROGRAMS);
        AhoCorasick::builder()
            .match_kind(aho_corasick::MatchKind::LeftmostLongest)
            .build(markers)
            .expect("the markers are few")
    });
    // Facebook's apps go on to name the phone's carrier, which may be called anything.
    let text = text.split_once("[fb").map_or(text, |(browser, _)| browser);
    let first_marker =
        MARKERS.find_iter(text).filter_map(|found| found.pattern().as_usize().checked_sub(HARMLESS.len())).min();
    match first_marker {
        Some(marker) if marker < PREVIEWS.len() => Visitor::Preview,
        // WhatsApp's own browser names it too, but not first. Signal borrows the name.
        _ if text.starts_with("whatsapp") => Visitor::Preview,
        None if has_a_browsers_shape(text) && !has_an_email_address(text) => Visitor::Person,
        _ => Visitor::Bot,
    }
}

fn has_a_browsers_shape(text: &str) -> bool {
    let has = |markers: &[&str]| markers.iter().any(|marker| text.contains(marker));
    // A few phones and apps put their own name before the usual string.
    let is_prefixed = has(&["webkit/", "opera/"]) && has(&["mobi", "x11"]) || has(&["midp", "ucbrowser"]);
    let opens_right = OPENINGS.iter().any(|opening| text.starts_with(opening)) || is_prefixed;
    // Since Internet Explorer, only programs have called themselves compatible.
    let is_compatible_program = has(&["compatible"]) && !has(&["msie", "konqueror", "trident"]);
    opens_right && !is_compatible_program && (!text.starts_with("mozilla/") || has(ENGINES))
}

fn has_an_email_address(text: &str) -> bool {
    text.split('@').skip(1).any(|host| {
        let rest = host.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || c == '-');
        rest.strip_prefix('.').is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_alphabetic()))
    })
}
