//! What a task is given on a worker. Source: CCTools 7.1.0 and 7.16.4.

use super::Amounts;

const CORES: usize = 0;
const DISK: usize = 2;
const GPUS: usize = 3;
/// TaskVine leaves the rest of the free disk to the cache.
const DISK_SHARE: f64 = 0.75;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rules {
    WorkQueue7_1,
    WorkQueue7_16,
    TaskVine,
}

impl Rules {
    /// `cached_mb` is what the worker's cache holds.
    pub fn allocation(self, asks: &[Option<i64>; 4], worker: &Amounts, cached_mb: i64) -> Amounts {
        if self == Rules::WorkQueue7_1 {
            return std::array::from_fn(|resource| asks[resource].unwrap_or(worker[resource]));
        }
        let ratios = asks
            .iter()
            .zip(worker)
            .filter_map(|(asked, &has)| Some((*asked)? as f64 / has.max(1) as f64));
        let share = match ratios.fold(0.0, f64::max) {
            0.0 | 1.0.. => 1.0,
            // Raised until a whole number of such tasks fill the worker.
            largest if self == Rules::WorkQueue7_16 => 1.0 / (1.0 / largest + 1e-9).floor(),
            largest => largest,
        };
        let part = |amount: f64| ((share * amount + 1e-9) as i64).max(1);
        std::array::from_fn(|resource| match (resource, asks[resource], self) {
            (GPUS, asked, _) => asked.unwrap_or(0),
            (CORES, None, _) if asks[GPUS] > Some(0) => 0,
            (_, Some(asked), Rules::TaskVine) => asked,
            (DISK, None, Rules::TaskVine) => part(DISK_SHARE * (worker[DISK] - cached_mb) as f64),
            (_, asked, _) => {
                part(worker[resource] as f64).min(worker[resource]).max(asked.unwrap_or(0))
            }
        })
    }
}

#[cfg(test)]
mod tests {
    use super::Rules::*;

    #[test]
    fn each_version_has_its_own_rule() {
        let (worker, three_cores) = ([8, 16_000, 4000, 4], [Some(3), None, None, None]);
        assert_eq!(WorkQueue7_1.allocation(&three_cores, &worker, 0), [3, 16_000, 4000, 4]);
        assert_eq!(WorkQueue7_16.allocation(&three_cores, &worker, 0), [4, 8000, 2000, 0]);
        assert_eq!(TaskVine.allocation(&three_cores, &worker, 1), [3, 6000, 1124, 0]);
        assert_eq!(
            WorkQueue7_16.allocation(&[Some(1), Some(6000), None, None], &worker, 0),
            [4, 8000, 2000, 0]
        );
        assert_eq!(
            WorkQueue7_16.allocation(&[None, None, None, Some(1)], &worker, 0),
            [0, 4000, 1000, 1]
        );
        assert_eq!(WorkQueue7_16.allocation(&[None; 4], &worker, 0), [8, 16_000, 4000, 0]);
    }
}
