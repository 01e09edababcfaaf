//! What the core does with a distance and a sweep that the translator filled in.

use wilco_core::command::{Aim, Step};
use wilco_core::glam::DVec2;
use wilco_core::sweep::Sweep;

use crate::approach::watching;
use crate::rig::Rig;

const SWEEP: Sweep = Sweep { veer_deg: 0.0, scan_deg: 30.0, chase_from: None };

/// The operator said "at 1 o'clock", and the rest is the translator's.
fn proposal(distance_m: f64, sweep: Sweep) -> Step {
    let (bearing_deg, distance_m, sweep) = (Some(30.0), Some(distance_m), Some(sweep));
    Step::Approach(Aim { bearing_deg, distance_m, sweep, ..Aim::at("truck") })
}

fn sensing(target_ned_m: [f64; 3]) -> Rig {
    let mut rig = watching(target_ned_m);
    rig.add_lidar(5000.0);
    rig.run(1.0);
    rig
}

/// The distance and the sweep that are read back, with nothing flown meanwhile.
fn offered(rig: &mut Rig, step: Step) -> (Option<f64>, Option<Sweep>) {
    let (_, reply) = rig.say([step]);
    let aim = reply.steps[0].aim().unwrap();
    assert!(reply.confirm && reply.readback.as_ref().unwrap().contains("I chose one") == aim.sweep.is_some());
    rig.hovers().is_near([0.0, 0.0], 20.0);
    (aim.distance_m, aim.sweep)
}

#[test]
fn a_proposal_is_cut_to_the_limits_and_dropped_when_blind_or_when_the_target_is_in_view() {
    let far = [-400.0, 0.0, 0.0];
    assert_eq!(offered(&mut sensing(far), proposal(300.0, SWEEP)), (Some(300.0), Some(SWEEP)));
    assert_eq!(offered(&mut sensing(far), proposal(600.0, SWEEP)), (Some(480.0), Some(SWEEP)));
    let spinning = Sweep { scan_deg: 1e9, ..SWEEP };
    assert_eq!(offered(&mut sensing(far), proposal(300.0, spinning)).1, Some(Sweep::default()));
    assert_eq!(offered(&mut sensing(far), proposal(1e300, SWEEP)).0, Some(400.0));
    assert_eq!(offered(&mut watching(far), proposal(300.0, SWEEP)), (None, None));
    assert_eq!(offered(&mut sensing([50.0, 25.0, 0.0]), proposal(300.0, SWEEP)), (None, None));
}

#[test]
fn the_nose_swings_to_both_sides_of_a_way_that_veers_as_read_back() {
    let rig = &mut sensing([-400.0, 0.0, 0.0]);
    let id = rig.order([proposal(300.0, Sweep { veer_deg: -10.0, ..SWEEP })]);
    rig.reads_back(&id, "10 degrees left of that way").reads_back(&id, "swings 30 degrees").run(10.0);
    let off_deg: Vec<f64> = (0..100).map(|_| rig.run(0.2).seen.pose.yaw_rad.to_degrees() - 20.0).collect();
    assert!(off_deg.iter().any(|&deg| deg > 20.0) && off_deg.iter().any(|&deg| deg < -20.0));
    assert!(off_deg.iter().all(|deg| deg.abs() < 36.0), "{off_deg:?}");
    assert!((rig.seen.launch_offset_m().truncate().to_angle().to_degrees() - 20.0).abs() < 2.0);
}

#[test]
fn the_way_bends_only_for_a_lead_that_the_direction_leaves_open() {
    for (said_deg, chase_from, way_deg) in [(30.0, Some(0.5), 40.0), (30.0, None, 30.0), (31.0, Some(0.5), 31.0)] {
        let rig = &mut sensing((DVec2::from_angle(40_f64.to_radians()) * 60.0).extend(0.0).into());
        rig.models.sight_m = 40.0;
        let mut step = proposal(300.0, Sweep { scan_deg: 0.0, chase_from, ..SWEEP });
        step.aim_mut().unwrap().bearing_deg = Some(said_deg);
        rig.order([step]);
        rig.until(90.0, "the second question", |rig| rig.state().awaiting.is_some());
        let input = rig.models.briefing.clone().unwrap();
        let told_rad = (input.target_m - input.seeking.unwrap().start_m).to_angle() + rig.seen.pose.yaw_rad;
        assert!((told_rad.to_degrees() - way_deg).abs() < 4.0, "{} for {said_deg}", told_rad.to_degrees());
    }
}
