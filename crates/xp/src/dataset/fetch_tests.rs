//! Downloads, from a loopback server that misbehaves as it is told.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::time::Duration;

use super::*;

fn archive(members: &[&str]) -> Vec<u8> {
    let mut builder = tar::Builder::new(flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast()));
    for member in members {
        let mut header = tar::Header::new_gnu();
        // Set directly, since the builder itself refuses paths that escape.
        header.as_old_mut().name[..member.len()].copy_from_slice(member.as_bytes());
        header.set_size(4);
        header.set_cksum();
        builder.append(&header, &b"data"[..]).unwrap();
    }
    builder.into_inner().unwrap().finish().unwrap()
}

fn good() -> Vec<u8> {
    archive(&["jpg/i000qa-fn.jpg", "deep/er/muct76-opencv.csv", "muct-landmarks/muct76.csv"])
}

enum Reply {
    Whole(Vec<u8>),
    Interrupted,
    Silent,
    Status(u16),
}

/// Fetches one archive, which is expected to be `pinned`, from a server that gives these replies.
fn fetch(data: &Path, pinned: &[u8], replies: Vec<Reply>) -> Result<()> {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    let server = std::thread::spawn(move || {
        let mut held = Vec::new();
        for reply in replies {
            let (mut stream, _) = listener.accept().unwrap();
            BufReader::new(&stream).lines().map_while(Result::ok).take_while(|line| !line.is_empty()).for_each(drop);
            let (status, length, body) = match &reply {
                Reply::Whole(body) => (200, body.len(), &body[..]),
                Reply::Interrupted | Reply::Silent => (200, 1000, &b"some"[..]),
                Reply::Status(status) => (*status, 0, &[][..]),
            };
            write!(stream, "HTTP/1.1 {status} X\r\nContent-Length: {length}\r\nConnection: close\r\n\r\n").unwrap();
            stream.write_all(body).unwrap();
            held.extend(matches!(reply, Reply::Silent).then_some(stream));
        }
    });
    let id = blob_id(pinned);
    let fetcher = Fetcher {
        server: Server { url, patience: Duration::from_secs(1), pause: Duration::ZERO },
        archives: &[("all.tar.gz", &id)],
    };
    let outcome = fetcher.fetch(data, None);
    server.join().unwrap();
    outcome
}

#[test]
fn the_hash_is_gits() {
    assert_eq!(blob_id(b"hello\n"), "ce013625030ba8dba906f756967f9e9ca394464a");
}

#[test]
fn interrupted_stalled_and_corrupt_downloads_are_tried_again() {
    for trouble in
        [vec![Reply::Interrupted, Reply::Silent], vec![Reply::Status(503), Reply::Whole(b"corrupt".to_vec())]]
    {
        let data = tempfile::tempdir().unwrap();
        fetch(data.path(), &good(), trouble.into_iter().chain([Reply::Whole(good())]).collect()).unwrap();
        let root = data.path().join("muct");
        assert!(muct::is_present(&root) && root.join("jpg/i000qa-fn.jpg").is_file());
        assert!(!root.join("muct-landmarks/muct76.csv").exists() && !root.join(".downloads").exists());
    }
}

#[test]
fn a_failed_fetch_names_the_cause_and_installs_nothing() {
    let escaping = archive(&["jpg/i000qa-fn.jpg", "../../../i000qb-fn.jpg"]);
    let cases = [
        (good(), (0..3).map(|_| Reply::Whole(archive(&["jpg/i001qa-fn.jpg"]))).collect(), "wrong hash"),
        (good(), vec![Reply::Status(404)], "404"),
        (b"not gzip".to_vec(), vec![Reply::Whole(b"not gzip".to_vec())], "cannot unpack"),
        (escaping.clone(), vec![Reply::Whole(escaping)], "would leave the folder"),
    ];
    for (pinned, replies, cause) in cases {
        let data = tempfile::tempdir().unwrap();
        let error = format!("{:#}", fetch(data.path(), &pinned, replies).unwrap_err());
        assert!(error.contains(cause), "{error}");
        assert!(!data.path().join("muct/jpg").exists() && fs::read_dir(data.path()).unwrap().count() == 1);
    }
}

#[test]
fn archives_downloaded_by_hand_are_checked_used_and_kept() {
    let data = tempfile::tempdir().unwrap();
    let by_hand = data.path().join("all.tar.gz");
    fs::write(&by_hand, b"something else").unwrap();
    assert!(format!("{:#}", fetch(data.path(), &good(), vec![]).unwrap_err()).contains("wrong hash"));
    fs::write(&by_hand, good()).unwrap();
    fetch(data.path(), &good(), vec![]).unwrap();
    assert!(muct::is_present(&data.path().join("muct")) && by_hand.exists());
}
