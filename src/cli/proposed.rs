//! `--proposed`, and `schedarium config`, which prints the files to edit.

use super::args::Inputs;
use super::inputs::{self, Opened};
use crate::engine::Session;
use crate::model::{Error, Proposal, Result, Settings, unknown_name};
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct ConfigArgs {
    #[command(flatten)]
    pub inputs: Inputs,
    /// For Slurm: slurm.conf (the default), qos or associations. A link's run, or --proposed, gives it with those changes
    #[arg(long, value_name = "NAME")]
    file: Option<String>,
}

pub fn read(session: &Session, paths: &[PathBuf]) -> Result<Proposal> {
    let mut all = Proposal::default();
    for path in paths {
        session.dataset.configuration()?;
        let proposal = session.propose(&inputs::read(path, &Settings::default())?)?;
        if let Some(name) = proposal.0.keys().find(|&name| all.0.contains_key(name)) {
            return Err(Error::usage(format!(
                "two proposed files are both the {name}; give one at a time"
            )));
        }
        all = all.overlaid(&proposal);
    }
    Ok(all)
}

pub fn config(opened: &Opened, args: &ConfigArgs, json: bool) -> Result<String> {
    if opened.is_anonymous {
        return Err(Error::usage("a configuration keeps its names; leave out --anonymise"));
    }
    let proposal = opened.saved_run().map(|run| run.proposed.clone()).unwrap_or_default();
    let files = opened.session.config_files(&proposal)?;
    let names = files.iter().map(|file| file.name.as_str());
    let file = files.iter().find(|file| args.file.as_ref().is_none_or(|name| file.name == *name));
    let file =
        file.ok_or_else(|| unknown_name("file", args.file.as_deref().unwrap_or_default(), names))?;
    Ok(if json { format!("{:#}", serde_json::json!(file)) } else { file.text.clone() })
}
