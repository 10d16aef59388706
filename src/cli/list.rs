//! `schedarium list`: the registries, with their parameters.

use super::args::Listing;
use super::print;
use crate::engine::outputs;
use crate::generate;
use crate::kinds::registry;
use crate::model::{Param, ParamKind, Settings};
use serde::Serialize;

#[derive(Serialize)]
struct Item {
    name: &'static str,
    description: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    kind: Option<&'static str>,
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
        Listing::Policies => registry::KINDS
            .iter()
            .flat_map(|kind| kind.about().policies.iter().map(|policy| (kind.about().name, policy)))
            .map(|(kind, p)| {
                item(p.name, p.about, Some(kind), parameters(p.all_params(), &Settings::default()))
            })
            .collect(),
        Listing::Formats => registry::FORMATS
            .iter()
            .map(|format| item(format.name, format.about, None, Vec::new()))
            .collect(),
        Listing::Exports => {
            outputs().map(|[name, about, _]| item(name, about, None, Vec::new())).collect()
        }
        Listing::Examples => registry::examples()
            .map(|(_, e)| {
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
