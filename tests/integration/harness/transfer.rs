use std::{
    io::{Cursor, Write},
    process::Output,
};

use reqwest::RequestBuilder;

use super::{EMAIL, Instance, Server, eventually, stdout};

impl Instance {
    pub fn import(&self, content: impl AsRef<[u8]>, options: &[&str]) -> Output {
        self.import_as(EMAIL, content, options)
    }

    pub fn import_as(&self, email: &str, content: impl AsRef<[u8]>, options: &[&str]) -> Output {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, content).unwrap();
        self.run(&[&["import", file.path().to_str().unwrap(), "--user", email], options].concat(), "")
    }

    pub fn export(&self, email: &str, format: &str) -> String {
        stdout(self.run(&["export", "--user", email, "--format", format], ""))
    }
}

impl Server {
    /// Gives the first user's workspace a domain.
    pub async fn give_domain(&self, host: &str) {
        let sql = format!("INSERT INTO domains (host, workspace_id) SELECT '{host}', min(id) FROM workspaces");
        self.instance.execute(&format!(r#"{sql}; INSERT INTO changes (change) VALUES ('"domains"')"#)).await;
        let path = format!("/links/absent?domain={host}");
        eventually(async || self.api("GET", &path).send().await.unwrap().status() == 404).await;
    }
}

/// A sheet of notes, then one with the rows. The fourth column is formatted as dates.
pub fn workbook(rows: &[[&str; 5]], other_parts: &[(&str, String)]) -> Vec<u8> {
    let cell = |(column, text): (usize, &&str)| match text.parse::<u32>() {
        Ok(number) => format!(r#"<c s="{}"><v>{number}</v></c>"#, u8::from(column == 3)),
        Err(_) => format!(r#"<c t="inlineStr"><is><t>{text}</t></is></c>"#),
    };
    let sheet = |rows: &[[&str; 5]]| {
        let rows =
            rows.iter().map(|row| format!("<row>{}</row>", row.iter().enumerate().map(cell).collect::<String>()));
        format!("<worksheet><sheetData>{}</sheetData></worksheet>", rows.collect::<String>())
    };
    let kind = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";
    let relation = |id, name, target| format!(r#"<Relationship Id="{id}" Type="{kind}/{name}" Target="{target}"/>"#);
    let sheets = r#"<sheet name="Notes" r:id="a"/><sheet name="Links" r:id="b"/>"#;
    let of_sheets = relation("a", "worksheet", "worksheets/a.xml") + &relation("b", "worksheet", "worksheets/b.xml");
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, xml) in [
        (
            "_rels/.rels",
            format!("<Relationships>{}</Relationships>", relation("w", "officeDocument", "xl/workbook.xml")),
        ),
        ("xl/workbook.xml", format!(r#"<workbook xmlns:r="{kind}"><sheets>{sheets}</sheets></workbook>"#)),
        ("xl/_rels/workbook.xml.rels", format!("<Relationships>{of_sheets}</Relationships>")),
        (
            "xl/styles.xml",
            r#"<styleSheet><cellXfs><xf numFmtId="0"/><xf numFmtId="14"/></cellXfs></styleSheet>"#.into(),
        ),
        ("xl/worksheets/a.xml", sheet(&[["Kept by the shop", "", "", "", ""]])),
        ("xl/worksheets/b.xml", sheet(rows)),
    ]
    .iter()
    .chain(other_parts)
    {
        archive.start_file(*name, zip::write::SimpleFileOptions::default()).unwrap();
        archive.write_all(xml.as_bytes()).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

/// As the import form sends one.
pub fn with_file(request: RequestBuilder) -> RequestBuilder {
    let part = "Content-Disposition: form-data; name=\"file\"; filename=\"a.csv\"\r\n\r\nurl\nhttps://example.com/";
    request.header("content-type", "multipart/form-data; boundary=B").body(format!("--B\r\n{part}\r\n--B--\r\n"))
}
