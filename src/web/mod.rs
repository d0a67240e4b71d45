pub fn router(_: &crate::http::App) -> axum::Router<crate::http::App> {
    axum::Router::new()
}
