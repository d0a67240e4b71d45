//! A link's QR code as an image.

use axum::{extract::State, response::Response};
use fast_qr::{ECL, QRBuilder, QRCode, convert::svg::SvgBuilder};

use crate::{
    accounts::sign_in::sessions::SignedIn,
    db::LinkId,
    error::{Error, Result},
    http::{App, Download, InPath},
    links,
    visitors::QR_MARKER,
};

/// The quiet zone that the standard asks for.
const MARGIN_MODULES: usize = 4;
const LEAST_PIXELS: usize = 1024;

pub async fn svg(State(app): State<App>, user: SignedIn, InPath(id): InPath<LinkId>) -> Result<Response> {
    let (code, name) = encode(&app, &user, id).await?;
    Ok(Download { file_name: format!("{name}.svg"), media_type: "image/svg+xml" }
        .whole(SvgBuilder::default().to_str(&code)))
}

pub async fn png(State(app): State<App>, user: SignedIn, InPath(id): InPath<LinkId>) -> Result<Response> {
    let (code, name) = encode(&app, &user, id).await?;
    Ok(Download { file_name: format!("{name}.png"), media_type: "image/png" }
        .whole(rasterise(&code).map_err(Error::internal)?))
}

async fn encode(app: &App, user: &SignedIn, id: LinkId) -> Result<(Box<QRCode>, String)> {
    let link = links::find_by_id(&app.catalog, &user.actor, id).await?;
    let code = QRBuilder::new(format!("{}?{QR_MARKER}", app.catalog.short_url(&link))).ecl(ECL::M).build();
    let code = code.map_err(|_| Error::invalid("alias", "This short link is too long for a QR code."))?;
    Ok((Box::new(code), format!("qr-{}", link.code.replace('/', "-"))))
}

fn rasterise(code: &QRCode) -> Result<Vec<u8>, png::EncodingError> {
    let modules = code.size + 2 * MARGIN_MODULES;
    let scale = LEAST_PIXELS.div_ceil(modules);
    let module = |place: usize| place.checked_sub(MARGIN_MODULES).filter(|place| *place < code.size);
    let mut pixels = Vec::new();
    for y in 0..modules {
        let is_dark = |x| module(y).zip(module(x)).is_some_and(|(y, x)| code[y][x].value());
        let line: Vec<u8> =
            (0..modules).flat_map(|x| std::iter::repeat_n(if is_dark(x) { 0 } else { 255 }, scale)).collect();
        pixels.extend(line.repeat(scale));
    }
    let (mut file, side) = (Vec::new(), (modules * scale) as u32);
    png::Encoder::new(&mut file, side, side).write_header()?.write_image_data(&pixels)?;
    Ok(file)
}
