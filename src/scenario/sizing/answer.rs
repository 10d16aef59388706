//! What a search for a size has found, as a plot, a table and sentences.

use super::{Repeats, Sizing};
use crate::draw::plot::{Axis, Curve, Plot, Point};
use crate::model::units::{Unit, counted, number, signed_percent};
use crate::report::metric::DROPPED;
use crate::report::{Cell, Report, Table, palette};

impl Sizing {
    /// Cost against the goal's figure; with it, each point's size. Without a price, the size is the cost.
    pub fn plot(&self, price: Option<f64>) -> Option<(Plot, Vec<u64>)> {
        // Sizes that do far worse would flatten the rest. One fewer than the answer is always shown.
        let is_near = |value: f64| {
            self.best().is_none() || !self.goal.is_upper || value <= 5.0 * self.goal.limit
        };
        let sizes: Vec<u64> = self
            .tried
            .keys()
            .copied()
            .filter(|&size| self.counts(size) && self.figure(size).is_some())
            .filter(|&size| {
                let is_named = size == self.start || self.best() == Some(size + 1);
                is_named || self.figure(size).is_some_and(|figure| is_near(figure.value))
            })
            .collect();
        let point = |&size: &u64| {
            Some(Point {
                at: [size as f64 * price.unwrap_or(1.0), self.figure(size)?.value],
                spread: None,
                quartiles: None,
                marked: self.best() == Some(size),
            })
        };
        let (figure, points) =
            (self.figure(self.start)?, sizes.iter().map(point).collect::<Option<_>>()?);
        let label = price.map_or(format!("{}s", self.noun), |_| "cost".into());
        let across = Axis { is_whole: price.is_none(), ..Axis::new(&label, Unit::Count) };
        let up = Axis {
            rules: vec![("goal".into(), self.goal.limit)],
            ..Axis::new(&figure.label, figure.unit)
        };
        let curves = vec![Curve { name: "sizes tried".into(), colour: palette::BLUE, points }];
        Some((
            Plot {
                title: format!("{} against {}", figure.label, across.label),
                axes: [across, up],
                curves,
            },
            sizes,
        ))
    }

    pub fn table(&self, price: Option<f64>) -> Table {
        let row = |(&size, report): (&u64, &Option<Report>)| {
            let (figure, dropped) =
                (self.figure(size)?, report.as_ref()?.of(DROPPED).unwrap_or(0.0));
            let cells = [
                number(size as f64),
                figure.unit.format(figure.value),
                number(dropped),
                if self.meets(size) { "met" } else { "missed" }.into(),
            ];
            Some(
                cells
                    .into_iter()
                    .chain(price.map(|price| number(price * size as f64)))
                    .map(Cell::from)
                    .collect(),
            )
        };
        let header =
            ["Size", self.figure(self.start).map_or("", |figure| &figure.label), "Dropped", "Goal"]
                .into_iter()
                .chain(price.map(|_| "Cost"));
        Table {
            title: String::new(),
            header: header.map(String::from).collect(),
            rows: self.tried.iter().filter_map(row).collect(),
        }
    }

    pub fn verdict(&self) -> Vec<String> {
        let gives = |size: u64| {
            let dropped = self
                .tried
                .get(&size)
                .and_then(|report| report.as_ref()?.of(DROPPED))
                .filter(|&count| count > 0.0);
            let dropped = dropped
                .map(|count| format!(" and drops {}", counted(count, "job")))
                .unwrap_or_default();
            self.figure(size).map(|figure| format!("{}{dropped}", figure.unit.format(figure.value)))
        };
        let nodes = |size: u64| counted(size as f64, &self.noun);
        let Some(best) = self.best() else {
            let largest =
                self.tried.keys().copied().rfind(|&size| self.figure(size).is_some()).unwrap_or(0);
            return vec![format!(
                "No size meets \"{}\": even {} gives {}.",
                self.goal.text,
                nodes(largest),
                gives(largest).unwrap_or_default()
            )];
        };
        let fewer = best
            .checked_sub(1)
            .and_then(gives)
            .map(|value| format!("; one fewer gives {value}"))
            .unwrap_or_default();
        let mut sentences = vec![format!(
            "The least that meets \"{}\" is {}, which gives {}{fewer}.",
            self.goal.text,
            nodes(best),
            gives(best).unwrap_or_default()
        )];
        sentences.extend(self.how_sure().into_iter().chain(self.against_the_log()));
        let failing: Vec<String> = self
            .tried
            .range(best..)
            .filter(|(size, _)| !self.meets(**size))
            .map(|(size, _)| number(*size as f64))
            .collect();
        sentences.extend((!failing.is_empty()).then(|| format!("The results are not monotonic: some larger sizes miss the goal ({}), so leave a margin.", failing.join(", "))));
        sentences
    }

    fn how_sure(&self) -> Option<String> {
        let Repeats { seeds, met, range } = self.repeats()?;
        let [least, most] = range.map(|value| Some(self.figure(self.start)?.unit.format(value)));
        let gives = if least == most { least? } else { format!("from {} to {}", least?, most?) };
        let outcome = match met == seeds {
            true => "under all of them.".into(),
            false => format!("under {met} of them, so leave a margin."),
        };
        Some(format!(
            "Under {seeds} further seeds that size gives {gives}, and meets the goal {outcome}"
        ))
    }

    fn against_the_log(&self) -> Option<String> {
        let today = self.tried.get(&self.start).filter(|_| self.starts_as_logged)?.as_ref()?;
        let error = signed_percent(today.value("backtest.error_pct")?);
        Some(format!("At today's size, the simulated mean wait is {error} against the log."))
    }
}
