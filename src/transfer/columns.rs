//! What a column can mean, and the one table of names by which it is recognised.

use std::str::FromStr;

use serde::{Deserialize, Serialize};
use unicode_normalization::UnicodeNormalization;

macro_rules! fields {
    ($($field:ident $name:literal $label:literal $synonyms:literal,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
        pub enum Field {
            $(#[serde(rename = $name)] $field,)*
        }

        impl Field {
            pub const ALL: &[Self] = &[$(Self::$field,)*];

            /// As it is written in options and in Waypost's own exports.
            pub fn name(self) -> &'static str {
                [$($name,)*][self as usize]
            }

            pub fn label(self) -> &'static str {
                [$($label,)*][self as usize]
            }

            fn synonyms(self) -> &'static str {
                [$($synonyms,)*][self as usize]
            }
        }
    };
}

// Of two columns with one meaning, the earlier synonym wins. `a+b` is the name `a` in a file that also has `b`.
fields! {
    Url "url" "Destination" "destinationurl longurl longlink originalurl targeturl destination target url urls
        originallink destinationlink fullurl redirecturl redirectto landingpage",
    Code "code" "Code" "shortcode code keyword slashtag slug customslug alias customalias backhalf key+shortlink
        source+target address+target",
    ShortLink "short_url" "Short link" "shorturl shortlink bitlink shortenedurl shortenedlink link",
    CustomLink "custom_url" "Custom short links" "customurl customlink customlinks custombitlink custombitlinks",
    Domain "domain" "Short domain" "domain shortdomain",
    Title "title" "Title" "title name label description notes note comment",
    Tags "tags" "Tags" "tags tag labels",
    Created "created_at" "Created" "createdat datecreated created creationdate createdon createddate timestamp date",
    Expires "expires_at" "Expires" "expiresat expires expiry expirytime expirydate expirein expiration expirationdate
        expireson validuntil metavaliduntil",
    Clicks "clicks" "Clicks" "clicks totalclicks visitssummarynonbots visits visitcount visitscount hits engagements
        clickcount",
    Enabled "enabled" "Enabled or status" "enabled active status",
    Banned "banned" "Banned" "banned disabled",
    HasPassword "has_password" "Has a password" "haspassword password passwordprotected",
    Starts "starts_at" "Starts" "startsat validsince validfrom metavalidsince",
    MaxClicks "max_clicks" "Click limit" "maxclicks maxvisits clicklimit metamaxvisits",
    ExpiredUrl "expired_url" "Destination after expiry" "expiredurl expirationurl",
    ForwardQuery "forward_query" "Forwards the query" "forwardquery",
    ClickId "click_id" "Click log: id" "clickid",
    ClickTime "click_time" "Click log: time" "clicktime",
    Referrer "referrer" "Click log: referrer" "referrer+clicktime referer+clicktime",
    UserAgent "user_agent" "Click log: user agent" "useragent+clicktime",
    Client "ip_address" "Click log: IP address" "ipaddress+clicktime ip+clicktime",
    Country "country_code" "Click log: country" "countrycode+clicktime country+clicktime",
    Generated "generated" "Waypost: code is generated" "generated+shorturl",
    OtherAddresses "other_addresses" "Waypost: other codes" "otheraddresses",
    PasswordHash "password_hash" "Waypost: password hash" "passwordhash",
    Behaviour "behaviour" "Waypost: rules and forwarding" "behaviour+shorturl",
    Uses "uses" "Uses of the limit" "uses+maxclicks visitssummarytotal+metamaxvisits",
    Bots "bots" "Bots" "bots visitssummarybots",
    LastClick "last_click_at" "Last click" "lastclickat lastclicked",
}

impl Field {
    pub const TIMES: [Self; 5] = [Self::Created, Self::Expires, Self::Starts, Self::ClickTime, Self::LastClick];
}

impl FromStr for Field {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        Self::ALL.iter().copied().find(|field| field.name() == name).ok_or_else(|| {
            format!("the fields are {}", Self::ALL.iter().map(|field| field.name()).collect::<Vec<_>>().join(", "))
        })
    }
}

/// A column's name without case, spaces, punctuation and a remark in brackets.
pub fn plain(name: &str) -> String {
    let name = name.split_once('(').map_or(name, |(name, _)| name);
    name.nfkc().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// The column of each field.
#[derive(Clone, Debug)]
pub struct Mapping([Option<usize>; Field::ALL.len()]);

impl Mapping {
    pub fn by_name(names: &[String]) -> Self {
        let names: Vec<String> = names.iter().map(|name| plain(name)).collect();
        let position = |wanted: &str| names.iter().position(|name| name == wanted);
        let column = |synonym: &str| match synonym.split_once('+') {
            Some((name, companion)) => position(companion).and(position(name)),
            None => position(synonym),
        };
        Self(std::array::from_fn(|field| Field::ALL[field].synonyms().split_whitespace().find_map(column)))
    }

    pub fn column(&self, field: Field) -> Option<usize> {
        self.0[field as usize]
    }

    pub fn has(&self, field: Field) -> bool {
        self.column(field).is_some()
    }

    pub fn field(&self, column: usize) -> Option<Field> {
        Field::ALL.iter().copied().find(|field| self.column(*field) == Some(column))
    }

    pub fn count(&self) -> usize {
        self.0.iter().flatten().count()
    }

    pub fn set(&mut self, column: usize, field: Option<Field>) {
        self.0.iter_mut().filter(|slot| **slot == Some(column)).for_each(|slot| *slot = None);
        if let Some(field) = field {
            self.0[field as usize] = Some(column);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn meanings(header: &str) -> Vec<&'static str> {
        let names: Vec<String> = header.split(',').map(str::to_owned).collect();
        let mapping = Mapping::by_name(&names);
        (0..names.len()).map(|column| mapping.field(column).map_or("", Field::name)).collect()
    }

    #[test]
    fn names_match_whatever_their_case_and_spacing() {
        assert_eq!(meanings("LONG_URL , Short Code,Created at (UTC),id"), ["url", "code", "created_at", ""]);
    }

    #[test]
    fn a_vague_name_counts_only_beside_its_companion() {
        assert_eq!(meanings("source,target"), ["code", "url"]);
        assert_eq!(meanings("Source,URL,Country"), ["", "url", ""]);
    }

    #[test]
    fn the_better_of_two_names_wins() {
        assert_eq!(meanings("Notes,Title,URL,Destination URL"), ["", "title", "", "url"]);
    }
}
