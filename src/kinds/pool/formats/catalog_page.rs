//! The catalog server's HTML. It never closes a cell or a row, so it is not XML.

use crate::model::PoolRecord;
use quick_xml::escape::unescape;

/// A cell's text, and whether it is bold.
fn cell(html: &str) -> (String, bool) {
    let text: String = html.split('<').filter_map(|piece| Some(piece.split_once('>')?.1)).collect();
    (
        unescape(text.trim()).map_or_else(|_| text.trim().to_owned(), String::from),
        html.contains("<b>"),
    )
}

/// A detail page has rows of a bold key and its value. The index has one bold row, then a record in each.
pub fn records(html: &str) -> Vec<PoolRecord> {
    let mut records = Vec::new();
    for table in html.split("<table").skip(1).filter_map(|table| table.split("</table").next()) {
        let (mut header, mut detail) = (Vec::new(), PoolRecord::default());
        for row in table.split("<tr") {
            match &row.split("<td").skip(1).map(cell).collect::<Vec<_>>()[..] {
                [] => {}
                [(key, true), (value, false)] => {
                    _ = detail.fields.insert(key.to_lowercase(), value.clone())
                }
                cells @ [(_, true), ..] => {
                    header = cells.iter().map(|cell| cell.0.to_lowercase()).collect()
                }
                cells => records.push(PoolRecord {
                    fields: header
                        .iter()
                        .cloned()
                        .zip(cells.iter().map(|cell| cell.0.clone()))
                        .collect(),
                }),
            }
        }
        records.push(detail);
    }
    records
}
