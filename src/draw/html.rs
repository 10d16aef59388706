//! A report in one file, with no script and nothing to fetch. It prints without cutting a picture or a row.

use super::plot::Plot;
use super::stacks;
use super::svg::escaped;
use crate::report::usage::{HeatMap, Stacks};
use crate::report::{Cell, Figure, Table};

const STYLE: &str = "\
body{max-width:1120px;margin:32px auto;padding:0 16px;color:#171d27;background:#fff;font:14px/1.45 Inter,system-ui,sans-serif;print-color-adjust:exact}\
h1{margin-bottom:4px;font-size:22px;overflow-wrap:anywhere}h2{margin:28px 0 6px;font-size:15px;break-after:avoid}\
h2.part{margin-top:48px;padding-top:12px;border-top:2px solid #171d27;font-size:19px;break-before:page}\
svg{max-width:100%;height:auto}section,tr,li{break-inside:avoid}li{margin:3px 0}\
table{border-collapse:collapse;font-variant-numeric:tabular-nums}\
th,td{padding:3px 12px;border-bottom:1px solid #dde2ea;text-align:right}th:first-child{text-align:left}tbody th{font-weight:400}\
.figures{display:flex;flex-wrap:wrap;gap:8px}.figures div{padding:8px 14px;border:1px solid #dde2ea;border-radius:8px}\
dt,p,.change{color:#5a6575}dd{margin:0;font-size:19px;font-weight:600}dt,.change,.key{font-size:12px}\
.key{margin-right:14px;white-space:nowrap}.key i{display:inline-block;width:9px;height:9px;margin-right:5px}\
.better{color:#06734f}.worse{color:#b04500}\
@page{margin:15mm}@media print{body{margin:0;padding:0;font-size:11px}th,td{padding:2px 6px}}";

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

    /// It begins a new sheet of paper.
    pub fn part(&mut self, text: &str) {
        self.0 += &format!("<h2 class=\"part\">{}</h2>\n", escaped(text));
    }

    pub fn heading(&mut self, text: &str) {
        if !text.is_empty() {
            self.0 += &format!("<h2>{}</h2>\n", escaped(text));
        }
    }

    pub fn paragraph(&mut self, text: &str) {
        self.0 += &format!("<p>{}</p>\n", escaped(text));
    }

    pub fn list<'a>(&mut self, items: impl Iterator<Item = &'a str>) {
        let items: String = items.map(|item| format!("<li>{}</li>", escaped(item))).collect();
        self.0 += &format!("<ul>{items}</ul>\n");
    }

    pub fn figures<'a>(&mut self, figures: impl Iterator<Item = &'a Figure>) {
        let tile = |figure: &Figure| {
            format!(
                "<div><dt>{}</dt><dd>{}</dd></div>",
                escaped(&figure.label),
                figure.unit.format(figure.value)
            )
        };
        self.0 +=
            &format!("<dl class=\"figures\">{}</dl>\n", figures.map(tile).collect::<String>());
    }

    /// `markup` is from this module's own drawing.
    pub fn picture(&mut self, title: &str, markup: &str) {
        self.0 += &format!("<section><h2>{}</h2>{markup}</section>\n", escaped(title));
    }

    pub fn plot(&mut self, plot: &Plot) {
        self.picture(&plot.title, &plot.svg_with_legend([720.0, 260.0]));
    }

    pub fn stacks(&mut self, chart: &Stacks) {
        let keys = chart.parts.iter().map(|(name, colour, _)| {
            format!(
                "<span class=\"key\"><i style=\"background:{}\"></i>{}</span> ",
                colour.css(),
                escaped(name)
            )
        });
        let legend: String = keys.collect();
        self.picture(
            &chart.title,
            &format!("<div>{legend}</div>{}", stacks::svg(chart, [1000.0, 220.0])),
        );
    }

    pub fn table(&mut self, table: &Table) {
        self.shaded(table, &[]);
    }

    pub fn heat_map(&mut self, map: &HeatMap) {
        self.shaded(&map.table, &map.shades);
    }

    fn shaded(&mut self, table: &Table, shades: &[Vec<f64>]) {
        let cell = |row: usize, column: usize, cell: &Cell| {
            let change = cell.change.as_ref().map(|change| {
                format!(" <span class=\"{}\">{}</span>", change.class(), escaped(&change.text))
            });
            let shade = shades
                .get(row)
                .map(|shades| format!(" style=\"background:{}\"", HeatMap::css(shades[column])));
            let tag = if column == 0 { "th" } else { "td" };
            format!(
                "<{tag}{}>{}{}</{tag}>",
                shade.unwrap_or_default(),
                escaped(&cell.text),
                change.unwrap_or_default()
            )
        };
        let line = |(row, cells): (usize, &Vec<Cell>)| {
            let cells: String =
                cells.iter().enumerate().map(|(column, own)| cell(row, column, own)).collect();
            format!("<tr>{cells}</tr>\n")
        };
        let header: String =
            table.header.iter().map(|name| format!("<th>{}</th>", escaped(name))).collect();
        let rows: String = table.rows.iter().enumerate().map(line).collect();
        self.heading(&table.title);
        self.0 +=
            &format!("<table><thead><tr>{header}</tr></thead><tbody>{rows}</tbody></table>\n");
    }

    pub fn finish(self) -> String {
        self.0 + "</html>\n"
    }
}
