//! The core and the MAVLink link flown against an autopilot, with scripted models and no sockets between them.

mod approach;
mod asides;
mod dialogue;
mod faults;
mod intents;
mod limits;
mod malformed;
mod random_flights;
mod recorder;
mod rig;
mod scenarios;
mod search;
mod seek;
mod sweep;
mod traps;
mod visits;

/// Makes two tests of each scenario: one on the stand-in, and one on the PX4 SITL that `WILCO_PX4` names.
#[macro_export]
macro_rules! on_both_autopilots {
    ($($scenario:ident),* $(,)?) => {
        mod stand_in {
            $(#[test]
            fn $scenario() {
                super::$scenario(&mut $crate::rig::Rig::stand_in());
            })*
        }

        mod px4 {
            $(#[test]
            #[ignore = "needs PX4 SITL; see docs/testing.md"]
            fn $scenario() {
                super::$scenario(&mut $crate::rig::Rig::px4());
            })*
        }
    };
}
