//! The mean of a few seeds, with its 90% interval.

use super::mean;

/// Student's t for a 90% interval, by degrees of freedom from 1. Beyond, the last is a little too wide.
const T_90: [f64; 15] =
    [6.31, 2.92, 2.35, 2.13, 2.02, 1.94, 1.89, 1.86, 1.83, 1.81, 1.8, 1.78, 1.77, 1.76, 1.75];

/// Half the width of a mean's 90% interval, from each value's distance to that mean. One value has none.
pub fn margin(distances: impl ExactSizeIterator<Item = f64>) -> Option<f64> {
    let (count, position) = (distances.len() as f64, distances.len().checked_sub(2)?);
    let squares: f64 = distances.map(|distance| distance * distance).sum();
    Some(T_90[position.min(T_90.len() - 1)] * (squares / (count - 1.0) / count).sqrt())
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Estimate {
    pub value: f64,
    pub low: f64,
    pub high: f64,
}

impl Estimate {
    pub fn of(values: &[f64]) -> Estimate {
        // The mean of equal values may differ from them in its last digit.
        let value = match values {
            [first, rest @ ..] if rest.iter().all(|own| own == first) => *first,
            _ => mean(values),
        };
        let margin = margin(values.iter().map(|own| own - value)).unwrap_or(0.0);
        Estimate { value, low: value - margin, high: value + margin }
    }

    /// `factor` is not negative.
    pub fn times(self, factor: f64) -> Estimate {
        Estimate { value: self.value * factor, low: self.low * factor, high: self.high * factor }
    }
}
