//! The settings that a run accepts, and their check.

use crate::kinds::{Kind, Simulable, registry};
use crate::model::{Cluster, Error, Param, ParamKind, Result, Settings, param, unknown_name};
use crate::parts::{Entry, custom};
use crate::what_if::hardware::{self, GroupEditor};
use crate::what_if::{Offer, Section};

/// A policy lists its main parameters first, and the form folds the rest away.
const PARAMS_IN_VIEW: usize = 7;

/// The settings that apply to this input under this policy, but for those of node groups.
pub fn offered(kind: &dyn Kind, input: &Simulable, is_generated: bool, entry: &Entry) -> Offer {
    let section =
        |position| if position < PARAMS_IN_VIEW { Section::Policy } else { Section::Advanced };
    let mut offer = kind.settings(input);
    offer.settings.splice(
        ..0,
        entry.all_params().enumerate().map(|(position, param)| (section(position), param)),
    );
    offer.and(Section::Generator, if is_generated { kind.about().generator } else { &[] })
}

/// The user's settings in their usual spelling, or the first that is wrong.
pub fn check(
    settings: &Settings,
    offered: &[(Section, &Param)],
    policy: &str,
    cluster: &Cluster,
    editor: &GroupEditor,
) -> Result<Settings> {
    let check_one = |(key, value): (&String, &String)| {
        let key = key.trim();
        if let Some((group, param)) = hardware::group_setting(key, editor)?
            && !cluster.count_only
        {
            return Ok((hardware::group_key(group, param), param.check(key, value)?));
        }
        if policy == custom::NAME && key.starts_with(custom::CONSTANT) {
            let number = param("", "", "", ParamKind::Number { min: -1e18, max: 1e18 }, "");
            return Ok((key.to_owned(), number.check(key, value)?));
        }
        match offered.iter().find(|(_, param)| param.key.eq_ignore_ascii_case(key)) {
            Some((_, param)) => Ok((param.key.to_owned(), param.check(key, value)?)),
            None => Err(refuse(key, offered, policy)),
        }
    };
    settings.0.iter().map(check_one).collect()
}

fn refuse(key: &str, offered: &[(Section, &Param)], policy: &str) -> Error {
    match registry::policies().find(|other| other.all_params().any(|param| param.key == key)) {
        Some(other) => {
            Error::usage(format!("\"{key}\" is a setting of {}, not of {policy}", other.name))
        }
        None => unknown_name("setting", key, offered.iter().map(|(_, param)| param.key)),
    }
}
