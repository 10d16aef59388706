//! `schedarium list`: the registries, with their parameters.

use super::args::Listing;
use super::print;
use crate::engine::outputs;
use crate::formats::FORMATS;
use crate::generate::{self, EXAMPLES};
use crate::model::{Family, Param, ParamKind, Settings};
use crate::policy::POLICIES;
use serde::Serialize;

#[derive(Serialize)]
struct Item {
    name: &'static str,
    description: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    kind: Option<Family>,
    parameters: Vec<Parameter>,
}

#[derive(Serialize)]
struct Parameter {
    name: &'static str,
    description: &'static str,
    values: String,
    default: String,
}

fn parameters<'a>(params: impl Iterator<Item = &'a Param>, defaults: &Settings) -> Vec<Parameter> {
    let parameter = |param: &Param| {
        let values = match param.kind {
            ParamKind::Choice(choices) => choices.join("|"),
            ParamKind::Integer { min, max } => format!("{min}..{max}"),
            ParamKind::Number { min, max } => format!("{min:?}..{max:?}"),
            ParamKind::Checked { wanted, .. } => wanted.into(),
            ParamKind::Text => "text".into(),
        };
        Parameter {
            name: param.key,
            description: param.help,
            values,
            default: defaults.text(param).into(),
        }
    };
    params.map(parameter).collect()
}

fn items(what: Listing) -> Vec<Item> {
    let item = |name, about: &str, kind, parameters| Item {
        name,
        description: about.into(),
        kind,
        parameters,
    };
    match what {
        Listing::Policies => POLICIES
            .iter()
            .map(|p| {
                item(
                    p.name,
                    p.about,
                    Some(p.family),
                    parameters(p.all_params(), &Settings::default()),
                )
            })
            .collect(),
        Listing::Formats => {
            FORMATS.iter().map(|format| item(format.name, format.about, None, Vec::new())).collect()
        }
        Listing::Exports => {
            outputs().map(|[name, about, _]| item(name, about, None, Vec::new())).collect()
        }
        Listing::Examples => EXAMPLES
            .iter()
            .map(|e| {
                item(
                    e.name,
                    &format!("{} {}", e.question, e.about),
                    None,
                    parameters(generate::PARAMS.iter(), &e.defaults()),
                )
            })
            .collect(),
    }
}

pub fn list(what: Listing, json: bool) -> String {
    let items = items(what);
    if json {
        return format!("{:#}", serde_json::json!(items));
    }
    let row = |item: Item| {
        let settings: Vec<_> =
            item.parameters.iter().map(|p| format!("{}={}", p.name, p.default)).collect();
        let settings =
            if settings.is_empty() { String::new() } else { format!(" [{}]", settings.join(" ")) };
        (item.name.to_owned(), item.description + &settings)
    };
    print::table(&items.into_iter().map(row).collect::<Vec<_>>())
}
