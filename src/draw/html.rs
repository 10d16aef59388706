//! A report in one file, with no script and nothing to fetch. It prints without cutting a picture or a row.

use super::plot::Plot;
use super::stacks;
use super::svg::escaped;
use crate::report::usage::{HeatMap, Stacks};
use crate::report::{Cell, Figure, Table};

/// Of pictures, in pixels. A sheet of paper is a little narrower, and their text stays legible on it.
pub const WIDTH: f64 = 800.0;

const STYLE: &str = "\
body{max-width:900px;margin:32px auto;padding:0 16px;color:#171d27;background:#fff;font:14px/1.45 Inter,system-ui,sans-serif;print-color-adjust:exact}\
h1{margin:0;font-size:2em}h2{margin:1.6em 0 .4em;font-size:1.15em;break-after:avoid}h1+p,h2,h3{overflow-wrap:anywhere}\
h2.part{margin-top:48px;padding-top:12px;border-top:2px solid #171d27;font-size:1.5em;break-before:page}\
h1+p{margin-top:4px;padding-bottom:10px;border-bottom:2px solid #171d27;color:#5a6575}p,ul{margin:.5em 0}ul{padding-left:1.4em}li{margin:3px 0}\
svg{width:100%;height:auto}section,tr,li{break-inside:avoid}\
.table{overflow-x:auto}table{width:100%;border-collapse:collapse;font-variant-numeric:tabular-nums}thead th{vertical-align:bottom}\
th,td{padding:3px 10px;border-bottom:1px solid #dde2ea;text-align:right}td{white-space:nowrap}th:first-child{padding-left:0;text-align:left}tbody th{font-weight:400}\
td .change{white-space:nowrap}td:has(.change){white-space:normal}\
.figures{display:grid;grid-template-columns:repeat(auto-fill,minmax(11.5em,1fr));gap:6px}\
.figures div,.answer{padding:.5em .9em;border:1px solid #dde2ea;border-radius:8px}\
.answer{margin:8px 0}.answer h3{margin:0;color:#5a6575;font-size:1em}.answer b,dd{margin:0;font-size:1.35em;font-weight:600}\
dt,.change{color:#5a6575}dt,.change,.key{font-size:.88em}\
.key{margin-right:14px;white-space:nowrap}.key i{display:inline-block;width:9px;height:9px;margin-right:5px}\
.better{color:#06734f}.worse{color:#b04500}\
@page{margin:15mm;@bottom-right{content:counter(page) ' of ' counter(pages);color:#5a6575;font:9px system-ui,sans-serif}}\
@media print{body{margin:0;padding:0;font-size:12px}h2.part{margin-top:0}.table{overflow:visible}table{font-size:.9em}th,td{padding:2px 5px}}";

pub struct Page(String);

impl Page {
    /// `title` names the input.
    pub fn new(heading: &str, title: &str) -> Page {
        let (heading, title) = (escaped(heading), escaped(title));
        Page(format!(
            "<!doctype html>\n<html lang=\"en\"><meta charset=\"utf-8\"><meta name=\"viewport\" content=\"width=device-width\">\
             <meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src 'unsafe-inline'\">\
             <title>{title}</title><style>{STYLE}</style><h1>{heading}</h1>\n"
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
        if !items.is_empty() {
            self.0 += &format!("<ul>{items}</ul>\n");
        }
    }

    /// A box with a question, its answer in a few large words, and what stands behind that.
    pub fn answer(&mut self, question: &str, answer: &str, sentences: &[&str]) {
        let rest: String =
            sentences.iter().map(|text| format!("<p>{}</p>", escaped(text))).collect();
        self.0 += &format!(
            "<section class=\"answer\"><h3>{}</h3><b>{}</b>{rest}</section>\n",
            escaped(question),
            escaped(answer)
        );
    }

    pub fn code(&mut self, lines: &[String]) {
        if !lines.is_empty() {
            let lines: Vec<String> = lines.iter().map(|line| escaped(line).to_string()).collect();
            self.0 += &format!(
                "<pre style=\"white-space:pre-wrap;overflow-wrap:anywhere\">{}</pre>\n",
                lines.join("\n")
            );
        }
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
        self.picture(&plot.title, &plot.svg_with_legend([WIDTH, 260.0]));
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
            &format!("<div>{legend}</div>{}", stacks::svg(chart, [WIDTH, 200.0])),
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
        self.0 += "<section>";
        self.heading(&table.title);
        self.0 += &format!(
            "<div class=\"table\"><table><thead><tr>{header}</tr></thead><tbody>{rows}</tbody></table></div></section>\n"
        );
    }

    pub fn finish(self) -> String {
        self.0 + "</html>\n"
    }
}
