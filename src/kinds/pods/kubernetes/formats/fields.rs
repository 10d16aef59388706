//! The fields that objects of all kinds have.

use crate::model::kubernetes::{Amounts, CPU, Meta};
use crate::model::{Error, Result, Time};
use crate::read::values;
use serde::de::DeserializeOwned;
use serde_json::Value;

/// Four pebibytes, so that sums over a cluster cannot overflow.
const MOST: f64 = (1u64 << 52) as f64;

/// Go and YAML write an absent field as null.
pub fn drop_nulls(value: &mut Value) {
    match value {
        Value::Object(fields) => {
            fields.retain(|_, field| !field.is_null());
            fields.values_mut().for_each(drop_nulls);
        }
        Value::Array(items) => items.iter_mut().for_each(drop_nulls),
        _ => {}
    }
}

pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

pub fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// The field of that name, or the default if there is none.
pub fn typed<T: DeserializeOwned + Default>(parent: &Value, name: &str) -> Result<T> {
    let parsed = parent.get(name).map(T::deserialize).transpose();
    parsed.map(Option::unwrap_or_default).map_err(|error| Error::input(format!("{name}: {error}")))
}

pub fn time(value: &Value) -> Result<Option<Time>> {
    let refuse = || Error::input(format!("{value} is not a time"));
    if value.is_null() { Ok(None) } else { values::date(text(value)).map(Some).ok_or_else(refuse) }
}

pub fn seconds(value: &Value) -> Option<Time> {
    Time::checked(value.as_f64()?.max(0.0))
}

/// Rounded up, as Kubernetes does.
pub fn amount(resource: &str, written: &Value) -> Result<i64> {
    let number =
        written.as_f64().filter(|&it| it >= 0.0).or_else(|| values::quantity(text(written)));
    let number =
        number.ok_or_else(|| Error::input(format!("{resource} is {written}, not a quantity")))?;
    let scaled = if resource == CPU { number.min(1e9) * 1000.0 } else { number.min(MOST) };
    // Decimal fractions are not exact: 0.007 × 1000 is a little above 7.
    Ok((scaled - 1e-6).ceil() as i64)
}

pub fn amounts(quantities: &Value) -> Result<Amounts> {
    let all = quantities.as_object().into_iter().flatten();
    all.map(|(name, written)| Ok((name.clone(), amount(name, written)?))).collect()
}

pub fn meta(metadata: &Value) -> Result<Meta> {
    let owners = list(&metadata["ownerReferences"]);
    let owner = owners.iter().find(|owner| owner["controller"] == true).or(owners.first());
    let name = metadata["name"].as_str().or(metadata["generateName"].as_str());
    Ok(Meta {
        name: name.unwrap_or_default().into(),
        namespace: text(&metadata["namespace"]).into(),
        labels: typed(metadata, "labels")?,
        owner: owner.map(|owner| (text(&owner["kind"]).into(), text(&owner["name"]).into())),
    })
}

/// When this condition became true, if it is.
pub fn since(status: &Value, condition: &str) -> Result<Option<Time>> {
    let mut all = list(&status["conditions"]).iter();
    let found = all.find(|own| own["type"] == condition && own["status"] == "True");
    found.map_or(Ok(None), |found| time(&found["lastTransitionTime"]))
}

/// The last moment at which the object is known to have been there.
pub fn latest(metadata: &Value, status: &Value) -> Option<Time> {
    let conditions = list(&status["conditions"]).iter();
    let stamps = conditions.flat_map(|own| [&own["lastTransitionTime"], &own["lastHeartbeatTime"]]);
    let dates = stamps.chain([&metadata["creationTimestamp"]]).filter_map(Value::as_str);
    dates.max().and_then(values::date)
}
