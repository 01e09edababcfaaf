//! Links, restarts and signals.

use std::io::{Cursor, Write};
use std::net::{TcpListener, UdpSocket};
use std::process::Command;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use mavlink::dialects::common::MavMessage;
use mavlink::{MavlinkReader, SigningConfig, SigningData};
use rustix::pty::{self, OpenptFlags};
use wilco::broker::Broker;
use wilco_core::fault::Fault;
use wilco_core::telemetry::LinkHealth;
use wilco_core::wire::Topic;
use wilco_sim::autopilot::{Autopilot, FlightMode, frames};
use wilcod::autopilot::Link;
use wilcod::recorder::replay;

use crate::station::{Operator, Wilcod, eventually, free_port, stream_autopilot, udp_autopilot};

#[test]
fn it_flies_typed_intents_and_a_kill_leaves_a_recording_and_a_quiet_restart() {
    let (broker, wilcod) = (Broker::start(0).unwrap(), Wilcod::new(""));
    let (mavlink, _autopilot) = udp_autopilot(Autopilot::set_up_for_wilco(0));
    let arguments = ["--broker", &broker.url(), "--mavlink", &mavlink];
    let (daemon, mut operator) = (wilcod.start(&arguments), Operator::connect(&broker.url()));
    operator.enable().client.publish(Topic::Intent, b"{\"text\": ".into()).unwrap();
    for text in ["take off to 3 m", "turn right 90 degrees and fly forward 4 metres"] {
        operator.order(text).finishes(text);
    }
    assert!(serde_json::json!(operator.replies[0]).to_string().contains("Malformed JSON"));
    operator.until_state("4 m east", |state| {
        state.aircraft.as_ref().is_some_and(|at| at.north_m.hypot(at.east_m - 4.0) < 1.0)
    });

    drop(daemon);
    operator.until("the last will", |operator| operator.online == Some(false));
    let replayed = replay(&std::fs::read(wilcod.recording()).unwrap()).unwrap();
    assert!(
        replayed.cut_off && replayed.same_setpoints > 150 && replayed.first_difference_ms.is_none(),
        "{replayed:?}"
    );

    let _daemon = wilcod.start(&arguments);
    operator.until("online", |operator| operator.online == Some(true)).client.say("old", "fly forward 10 m").unwrap();
    operator.ready().until_state("PX4 holding", |state| serde_json::json!(state)["mode"] == "hold" && !state.enabled);
}

#[test]
fn over_tcp_it_reconnects_and_hands_back_on_sigterm() {
    let (broker, wilcod, listener) =
        (Broker::start(0).unwrap(), Wilcod::new(""), TcpListener::bind("127.0.0.1:0").unwrap());
    let mut daemon =
        wilcod.start(&["--broker", &broker.url(), "--mavlink", &format!("tcpout:{}", listener.local_addr().unwrap())]);
    drop(listener.accept().unwrap());
    let (autopilot, (stream, _)) = (Arc::new(Mutex::new(Autopilot::set_up_for_wilco(0))), listener.accept().unwrap());
    stream.set_nonblocking(true).unwrap();
    stream_autopilot(&autopilot, stream);
    let mut operator = Operator::connect(&broker.url());
    operator.enable().order("take off to 3 m").finishes("take off to 3 m");

    assert!(Command::new("sh").args(["-c", &format!("kill {}", daemon.0.id())]).status().unwrap().success());
    assert!(daemon.0.wait().unwrap().success());
    operator.until("offline", |operator| operator.online == Some(false));
    assert!(!replay(&std::fs::read(wilcod.recording()).unwrap()).unwrap().cut_off);
    // The autopilot reads once a tick, and the daemon may have gone in less.
    std::thread::sleep(Duration::from_millis(5 * wilco_core::TICK_MS));
    // Hold, and not the failsafe's Hold, which a stream would undo.
    let telemetry = autopilot.lock().unwrap().step(2000);
    let hold = FlightMode::Hold as u32;
    assert!(
        frames(&telemetry)
            .any(|(_, message)| matches!(message, MavMessage::CURRENT_MODE(mode) if mode.intended_custom_mode == hold))
    );
}

#[test]
fn a_serial_port_can_be_unplugged_and_plugged_in_again() {
    let (broker, wilcod) = (Broker::start(0).unwrap(), Wilcod::new(""));
    let device = wilcod.folder.path().join("tty");
    let plug_in = || {
        let master = pty::openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY | OpenptFlags::CLOEXEC).unwrap();
        pty::unlockpt(&master).and_then(|()| rustix::io::ioctl_fionbio(&master, true)).unwrap();
        let _ = std::fs::remove_file(&device);
        std::os::unix::fs::symlink(pty::ptsname(&master, []).unwrap().to_str().unwrap(), &device).unwrap();
        let autopilot = Arc::new(Mutex::new(Autopilot::set_up_for_wilco(0)));
        stream_autopilot(&autopilot, std::fs::File::from(master));
        autopilot
    };
    let _daemon =
        wilcod.start(&["--broker", &broker.url(), "--mavlink", &format!("serial:{}:921600", device.display())]);
    wilcod.logs("link does not open");
    let (cable, mut operator) = (plug_in(), Operator::connect(&broker.url()));
    operator.enable().order("take off to 3 m").finishes("take off to 3 m");
    drop(cable);
    operator.until_state("the fault", |state| state.fault == Some(Fault::AutopilotUnplugged));
    let _cable = plug_in();
    assert!(!operator.ready().state.as_ref().unwrap().enabled);
}

#[test]
fn a_depth_camera_and_an_elevation_tile_reach_the_gate() {
    let (broker, camera) = (Broker::start(0).unwrap(), TcpListener::bind("127.0.0.1:0").unwrap());
    let wilcod = Wilcod::new(&format!(
        "[camera]\ndepth_source = 'http://{}/'\n[site]\nterrain = ['N47E008.hgt']",
        camera.local_addr().unwrap()
    ));
    // The ground rises a metre for every five to the south.
    let heights: Vec<u8> = (0..1201 * 1201).flat_map(|index| ((index / 1201 * 19) as i16).to_be_bytes()).collect();
    std::fs::write(wilcod.folder.path().join("N47E008.hgt"), heights).unwrap();
    let mut wall = Cursor::new(Vec::new());
    image::ImageBuffer::from_pixel(64, 48, image::Luma([7000_u16]))
        .write_to(&mut wall, image::ImageFormat::Png)
        .unwrap();
    std::thread::spawn(move || {
        let (mut stream, png) = (camera.accept().unwrap().0, wall.into_inner());
        stream.write_all(b"HTTP/1.0 200 OK\r\nContent-Type: multipart/x-mixed-replace; boundary=b\r\n\r\n").unwrap();
        let part = [format!("\r\n--b\r\nContent-Length: {}\r\n\r\n", png.len()).into_bytes(), png].concat();
        while stream.write_all(&part).is_ok() {
            std::thread::sleep(Duration::from_millis(100));
        }
    });
    let (mavlink, _autopilot) = udp_autopilot(Autopilot::set_up_for_wilco(0));
    let (_daemon, mut operator) =
        (wilcod.start(&["--broker", &broker.url(), "--mavlink", &mavlink]), Operator::connect(&broker.url()));
    operator.enable().order("take off to 4 m").finishes("take off to 4 m");
    for (text, cause) in [("fly forward 5 m", "obstacle"), ("fly back 20 m", "floor")] {
        operator.client.say(text, text).unwrap();
        let reply = operator.until(text, |operator| !operator.replies.is_empty()).replies.remove(0);
        assert!(serde_json::json!(reply)["reason"].as_str().is_some_and(|reason| reason.contains(cause)), "{reply:?}");
    }
}

#[test]
fn a_dead_broker_is_reported_once_and_joined_each_time_it_comes_up() {
    let (port, wilcod) = (free_port(), Wilcod::new(""));
    let (url, (mavlink, _autopilot)) =
        (format!("mqtt://127.0.0.1:{port}"), udp_autopilot(Autopilot::set_up_for_wilco(0)));
    let _daemon = wilcod.start(&["--broker", &url, "--mavlink", &mavlink]);
    wilcod.logs("start it, or correct its address");
    std::thread::sleep(Duration::from_millis(2500));
    assert_eq!(wilcod.log().lines().count(), 1, "{}", wilcod.log());
    for _ in 0..2 {
        let _broker = eventually("the port", || Broker::start(port).ok());
        Operator::connect(&url).enable();
    }
}

#[test]
fn check_passes_a_good_set_up_and_gives_the_fix_for_each_bad_one() {
    let (broker, wilcod) = (Broker::start(0).unwrap(), Wilcod::new(""));
    let check = |mavlink: &str, more: &[&str]| {
        wilcod.check(&[&["--broker", &broker.url(), "--mavlink", mavlink], more].concat())
    };
    let ((good, _good), (stock, _stock)) =
        (udp_autopilot(Autopilot::set_up_for_wilco(0)), udp_autopilot(Autopilot::new(0)));
    let [silent, babbling] = [(); 2].map(|()| UdpSocket::bind("127.0.0.1:0").unwrap());
    let [silent_at, babbling_at] =
        [&silent, &babbling].map(|socket| format!("udpout:{}", socket.local_addr().unwrap()));
    std::thread::spawn(move || {
        while let Ok((_, companion)) = babbling.recv_from(&mut [0; 512]) {
            babbling.send_to(b"jetson login: ", companion).unwrap();
        }
    });
    let camera = format!("http://127.0.0.1:{}/?token=hunter2", free_port());
    let cases: [(&str, &[&str], &[&str]); 3] = [
        (&stock, &[], &["COM_OBL_RC_ACT is 0", "set it to 5", "COM_RC_OVERRIDE is 1"]),
        (&silent_at, &["--camera", &camera], &["No bytes", "No frames come from the camera"]),
        (&babbling_at, &["--models", "/nonexistent"], &["not MAVLink", "nvgetty", "wilco models build"]),
    ];
    std::thread::scope(|scope| {
        for (mavlink, more, expected) in cases {
            scope.spawn(move || {
                let (passed, report) = check(mavlink, more);
                assert!(
                    !passed && expected.iter().all(|text| report.contains(text)) && !report.contains("hunter2"),
                    "{report}"
                );
            });
        }
    });
    let (passed, report) = check(&good, &[]);
    assert!(passed, "{report}");
}

#[test]
fn with_a_key_only_signed_mavlink_counts_and_all_that_is_sent_is_signed() {
    let key_file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&key_file, "07".repeat(32) + "\r\n").unwrap();
    let signer = |byte| SigningData::from_config(SigningConfig::new([byte; 32], 1, true, false));
    for (key, health) in
        [(None, LinkHealth::BadSignature), (Some(8), LinkHealth::BadSignature), (Some(7), LinkHealth::Up)]
    {
        let config = wilcod::config::Mavlink { signing_key_file: Some(key_file.path().into()), ..Default::default() };
        let (mut link, mut bytes, signing) = (Link::new(&config, None).unwrap(), Vec::new(), key.map(signer));
        for (header, message) in frames(&Autopilot::new(0).step(1000)) {
            mavlink::write_v2_msg_signed(&mut bytes, header, &message, signing.as_ref()).unwrap();
        }
        assert_eq!((link.receive(0, &bytes), link.health()), (health == LinkHealth::Up, &health));
        assert!(!link.receive(0, &bytes), "a replay is not heard");
        link.poll(0);
        assert!(MavlinkReader::new(&link.outgoing[..]).read_any_message_signed::<MavMessage>(Some(&signer(7))).is_ok());
    }
}
