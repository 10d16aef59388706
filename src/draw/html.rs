//! A report in one file, with no script and nothing to fetch.

use super::plot::Plot;
use super::svg::escaped;
use crate::report::{Cell, Table};

const STYLE: &str = "body{max-width:1120px;margin:32px auto;padding:0 16px;color:#171d27;font:14px/1.45 Inter,system-ui,sans-serif}\
h1{font-size:22px}h2{margin:28px 0 6px;font-size:15px}svg{max-width:100%;height:auto}table{border-collapse:collapse;font-variant-numeric:tabular-nums}\
th,td{padding:3px 12px;border-bottom:1px solid #dde2ea;text-align:right}th:first-child{text-align:left}tbody th{font-weight:400}\
.change{color:#5a6575;font-size:12px}.better{color:#06734f}.worse{color:#b04500}";

pub struct Page(String);

impl Page {
    pub fn new(title: &str) -> Page {
        let title = escaped(title);
        Page(format!(
            "<!doctype html>\n<html lang=\"en\"><meta charset=\"utf-8\"><meta name=\"viewport\" content=\"width=device-width\">\
             <meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src 'unsafe-inline'\">\
             <title>{title}</title><style>{STYLE}</style><h1>{title}</h1>\n"
        ))
    }

    pub fn heading(&mut self, text: &str) {
        self.0 += &format!("<h2>{}</h2>\n", escaped(text));
    }

    pub fn list<'a>(&mut self, items: impl Iterator<Item = &'a str>) {
        self.0 += &format!(
            "<ul>{}</ul>\n",
            items.map(|item| format!("<li>{}</li>", escaped(item))).collect::<String>()
        );
    }

    /// From this module's own drawing.
    pub fn picture(&mut self, svg: &str) {
        self.0 += svg;
    }

    pub fn plot(&mut self, plot: &Plot) {
        self.heading(&plot.title);
        self.picture(&plot.svg_with_legend([720.0, 260.0]));
    }

    pub fn table(&mut self, table: &Table) {
        let cell = |(column, cell): (usize, &Cell)| {
            let change = cell.change.as_ref().map(|change| {
                format!(" <span class=\"{}\">{}</span>", change.class(), escaped(&change.text))
            });
            let tag = if column == 0 { "th" } else { "td" };
            format!("<{tag}>{}{}</{tag}>", escaped(&cell.text), change.unwrap_or_default())
        };
        let header: String =
            table.header.iter().map(|name| format!("<th>{}</th>", escaped(name))).collect();
        let rows: String = table
            .rows
            .iter()
            .map(|row| {
                format!("<tr>{}</tr>\n", row.iter().enumerate().map(cell).collect::<String>())
            })
            .collect();
        self.heading(&table.title);
        self.0 +=
            &format!("<table><thead><tr>{header}</tr></thead><tbody>{rows}</tbody></table>\n");
    }

    pub fn finish(self) -> String {
        self.0 + "</html>\n"
    }
}
