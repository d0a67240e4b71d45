//! Where an address is: its country from embedded data, or more from the operator's own file.

use std::{net::IpAddr, path::Path, sync::Arc};

use anyhow::Context;
use serde::Deserialize;
use tor_geoip::GeoipDb;

/// Each part is empty if it is not known.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Place<'a> {
    pub country: &'a str,
    pub region: &'a str,
    pub city: &'a str,
}

pub enum Locator {
    Embedded(Arc<GeoipDb>),
    File(Box<maxminddb::Reader<Vec<u8>>>),
}

/// The layout that MaxMind and DB-IP share.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Record<'a> {
    #[serde(borrow)]
    country: Country<'a>,
    subdivisions: Vec<Named<'a>>,
    city: Named<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Country<'a> {
    iso_code: &'a str,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Named<'a> {
    #[serde(borrow)]
    names: Names<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Names<'a> {
    en: &'a str,
}

impl Locator {
    pub fn open(file: Option<&Path>) -> anyhow::Result<Self> {
        let Some(file) = file else { return Ok(Self::Embedded(GeoipDb::new_embedded())) };
        let advice =
            || format!("Point WAYPOST_GEOIP_DB at an .mmdb file, since {} cannot be read as one", file.display());
        Ok(Self::File(Box::new(maxminddb::Reader::open_readfile(file).with_context(advice)?)))
    }

    pub fn place(&self, client: IpAddr) -> Place<'_> {
        match self {
            Self::Embedded(countries) => {
                let country = countries.lookup_country_code(client).map_or("", |code| code.get());
                Place { country, ..Place::default() }
            }
            Self::File(reader) => {
                let record = reader.lookup(client).and_then(|found| found.decode::<Record<'_>>());
                let record = record.ok().flatten().unwrap_or_default();
                let region = record.subdivisions.first().map_or("", |region| region.names.en);
                Place { country: record.country.iso_code, region, city: record.city.names.en }
            }
        }
    }
}
