//! What `sshare -a -P` prints: the tree of accounts by indentation, with shares and usage. Its JSON
//! names the parents instead.

use crate::model::Result;
use crate::model::slurm::{Association, SlurmConfig};
use crate::read::problems::Problems;
use crate::read::table::Table;
use crate::read::{Contents, Format, Part, Reader, Role};

pub const FORMAT: Format = Format {
    name: "sshare",
    about: "The output of sshare -a -P",
    role: Role::One("usage"),
    readers: &[
        Reader::Table { columns: &["account", "user", "rawshares"], read },
        super::json::SHARES,
    ],
};

pub fn read(table: &mut Table) -> Result<Contents> {
    let [account, user, partition, shares, usage, parent] =
        ["account", "user", "partition", "rawshares", "rawusage", "parentname"]
            .map(|name| table.column(name));
    let (mut config, mut problems) = (SlurmConfig::default(), Problems::default());
    // The accounts above the row, each with its indentation.
    let mut above: Vec<(usize, String)> = Vec::new();
    table.each(&mut problems, |row, _| {
        let mut own = Association {
            account: row.text(account).into(),
            user: row.text(user).into(),
            partition: row.text(partition).into(),
            shares: match row.text(shares).eq_ignore_ascii_case("parent") {
                true => None,
                false => Some(row.number(shares)?.unwrap_or(1.0).max(0.0)),
            },
            exported_usage: Some(row.number(usage)?.unwrap_or(0.0).max(0.0)),
            ..Association::default()
        };
        if own.user.is_empty() && parent.exists() {
            own.parent = Some(row.text(parent).into_owned()).filter(|name| !name.is_empty());
        } else if own.user.is_empty() {
            above.retain(|other| other.0 < row.indentation(account));
            own.parent = above.last().map(|parent| parent.1.clone());
            above.push((row.indentation(account), own.account.clone()));
        }
        config.accounting.associations.push(own);
        Ok(())
    })?;
    let problems = problems.finish(!config.accounting.associations.is_empty(), "rows")?;
    Ok(Contents::new(Part::SlurmConfig(Box::new(config)), problems))
}
