//! Multi-Instance GPU on the A100 and H100, after `nvidia-smi mig -lgipp`.
//!
//! A GPU has eight memory slices. An instance takes a run of them from one of its allowed starts;
//! runs that do not overlap never need more than the seven compute slices.

use std::fmt;

/// A memory slice is an eighth of the GPU.
pub const SLICE_MILLI: u16 = 125;

#[derive(Debug, PartialEq, Eq)]
pub struct Profile {
    pub compute: u8,
    pub memory_slices: u8,
    starts: &'static [u8],
}

/// From the smallest to the largest.
pub const PROFILES: [Profile; 6] = [
    Profile { compute: 1, memory_slices: 1, starts: &[0, 1, 2, 3, 4, 5, 6] },
    Profile { compute: 1, memory_slices: 2, starts: &[0, 2, 4, 6] },
    Profile { compute: 2, memory_slices: 2, starts: &[0, 2, 4] },
    Profile { compute: 3, memory_slices: 4, starts: &[0, 4] },
    Profile { compute: 4, memory_slices: 4, starts: &[0] },
    Profile { compute: 7, memory_slices: 8, starts: &[0] },
];

impl Profile {
    /// The smallest profile with at least this share of both compute and memory.
    pub fn covering(gpu_milli: u16) -> &'static Profile {
        let covers = |profile: &&Profile| {
            u16::from(profile.compute) * 1000 >= gpu_milli * 7
                && u16::from(profile.memory_slices) * SLICE_MILLI >= gpu_milli
        };
        PROFILES.iter().find(covers).unwrap_or(&PROFILES[5])
    }

    /// The slice masks that it could take on a GPU whose `used` slices are taken.
    pub fn placements(&self, used: u8) -> impl Iterator<Item = u8> {
        let run = u8::MAX >> (8 - self.memory_slices);
        self.starts.iter().map(move |start| run << start).filter(move |mask| mask & used == 0)
    }

    /// The placement that leaves most room for further instances.
    pub fn best_placement(&self, used: u8) -> Option<u8> {
        let room = |used: u8| -> usize {
            let slices = |p: &Profile| p.placements(used).count() * usize::from(p.memory_slices);
            PROFILES.iter().map(slices).sum()
        };
        self.placements(used).max_by_key(|mask| room(used | mask))
    }
}

/// A profile as jobs name it. One name is different shapes on different GPUs: `1g.10gb` is two
/// memory slices of a 40 GB card and one of an 80 GB card.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct MigRequest {
    pub compute: u8,
    pub gb: u8,
    /// `+me`: it takes the media engines, of which a GPU has one set.
    pub media: bool,
}

impl MigRequest {
    /// Reads `3g.20gb` or `1g.10gb+me` (Kubernetes writes `1g.10gb.me`).
    pub fn parse(name: &str) -> Option<MigRequest> {
        let name = name.trim().to_ascii_lowercase();
        let (compute, rest) = name.split_once("g.")?;
        let (gb, suffix) = rest.split_once("gb")?;
        let media = matches!(suffix, "+me" | ".me");
        let request = MigRequest { compute: compute.parse().ok()?, gb: gb.parse().ok()?, media };
        let known = request.profile(40).or(request.profile(80)).is_some();
        (known && (media || suffix.is_empty())).then_some(request)
    }

    /// Its shape on a GPU with this much memory, if it exists there.
    pub fn profile(self, gpu_gb: u8) -> Option<&'static Profile> {
        let candidates = if self.media { &PROFILES[..1] } else { &PROFILES[..] };
        candidates.iter().find(|profile| {
            profile.compute == self.compute && profile.memory_slices * (gpu_gb / 8) == self.gb
        })
    }

    /// Its share of a GPU before the GPU is known: the smaller of its shapes.
    pub fn nominal_milli(self) -> u16 {
        let profile = self.profile(80).or(self.profile(40));
        u16::from(profile.map_or(8, |profile| profile.memory_slices)) * SLICE_MILLI
    }
}

impl fmt::Display for MigRequest {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}g.{}gb{}", self.compute, self.gb, if self.media { "+me" } else { "" })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Counts all layouts, and those to which nothing can be added.
    fn layouts(profiles: &[&Profile]) -> (usize, usize) {
        let instances: Vec<u8> = profiles.iter().flat_map(|p| p.placements(0)).collect();
        let mut layouts = vec![0u8];
        for mask in &instances {
            let grown: Vec<u8> =
                layouts.iter().filter(|used| *used & mask == 0).map(|used| used | mask).collect();
            layouts.extend(grown);
        }
        let full = |used: &&u8| instances.iter().all(|mask| mask & *used != 0);
        (layouts.len(), layouts.iter().filter(full).count())
    }

    #[test]
    fn enumeration_gives_the_known_layout_counts() {
        let mut profiles: Vec<_> = PROFILES.iter().collect();
        assert_eq!(layouts(&profiles), (723, 78));
        profiles.remove(1);
        assert_eq!(layouts(&profiles), (298, 19));
    }

    #[test]
    fn one_name_is_two_shapes() {
        let request = MigRequest::parse("1g.10gb").unwrap();
        assert_eq!(request.profile(40).unwrap().memory_slices, 2);
        assert_eq!(request.profile(80).unwrap().memory_slices, 1);
        assert_eq!(MigRequest::parse("3g.40gb").unwrap().profile(40), None);
        assert_eq!(MigRequest::parse("5g.20gb"), None);
    }

    #[test]
    fn a_3g_instance_leaves_the_only_start_of_4g_free() {
        assert_eq!(PROFILES[3].best_placement(0), Some(0b1111_0000));
    }

    #[test]
    fn a_share_takes_the_smallest_profile_that_covers_it() {
        let compute = |milli| Profile::covering(milli).compute;
        assert_eq!([100, 250, 400, 500, 501].map(compute), [1, 2, 3, 4, 7]);
    }
}
