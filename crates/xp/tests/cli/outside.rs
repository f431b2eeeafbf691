//! Networks, file systems and checkouts that are not like the developers'. Every server is on loopback.

use std::io::{BufRead, BufReader, Write};
use std::net::{SocketAddr, TcpListener};
use std::sync::Arc;
use std::sync::mpsc::{Receiver, channel};

use crate::{Lab, Outcome, SMALL, repository};

/// Answers a request with a status, and gives its head.
fn refuse(mut stream: impl std::io::Read + Write, status: u16) -> String {
    let request =
        BufReader::new(&mut stream).lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
    let _ = write!(stream, "HTTP/1.1 {status} No\r\nContent-Length: 0\r\n\r\n");
    request
}

/// A proxy that forbids everything, and the requests that it got.
fn proxy() -> (SocketAddr, Receiver<String>) {
    let (listener, (sender, requests)) = (TcpListener::bind("127.0.0.1:0").unwrap(), channel());
    let address = listener.local_addr().unwrap();
    std::thread::spawn(move || listener.incoming().flatten().try_for_each(|stream| sender.send(refuse(stream, 403))));
    (address, requests)
}

fn fetch(lab: &Lab, mirror: &str, variables: &[(&str, String)]) -> Outcome {
    let mut command = lab.command(&format!("fetch muct --data data --mirror {mirror}"));
    Outcome::of(command.env_clear().envs(variables.iter().cloned())).exits(1)
}

#[test]
fn the_proxy_for_the_scheme_comes_first_and_no_password_is_printed() {
    let (lab, (address, requests), (unused, _)) = (Lab::new(), proxy(), proxy());
    for (scheme, variable) in [("https", "HTTPS_PROXY"), ("https", "https_proxy"), ("http", "HTTP_PROXY")] {
        let variables =
            [(variable, format!("http://me:secret@{address}")), ("ALL_PROXY", format!("socks5://{unused}"))];
        let outcome =
            fetch(&lab, &format!("{scheme}://you:hidden@{unused}"), &variables).says(&["cannot download", "403"]);
        let request = requests.recv().unwrap();
        // `bWU6c2VjcmV0` is `me:secret` in Base64.
        assert!(request.contains(&unused.to_string()) && request.contains("bWU6c2VjcmV0"), "{request}");
        assert!(!outcome.stderr.contains("secret") && !outcome.stderr.contains("hidden"), "{}", outcome.stderr);
        while requests.try_recv().is_ok() {}
    }
    let bad_proxy = [("HTTP_PROXY", format!("gopher://me:secret@{address}"))];
    assert!(!fetch(&lab, &format!("http://{unused}"), &bad_proxy).says(&["HTTP_PROXY"]).stderr.contains("secret"));
}

#[test]
fn a_host_in_no_proxy_is_asked_directly() {
    let (lab, (mirror, requests), (unused, never)) = (Lab::new(), proxy(), proxy());
    fetch(
        &lab,
        &format!("http://{mirror}"),
        &[("HTTP_PROXY", format!("http://{unused}")), ("NO_PROXY", "127.0.0.1".into())],
    );
    assert!(requests.recv().unwrap().starts_with("GET /muct-") && never.try_recv().is_err());
}

#[test]
fn a_server_is_trusted_if_ssl_cert_file_vouches_for_it() {
    let identity = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap();
    let key = rustls::pki_types::PrivateKeyDer::Pkcs8(identity.signing_key.serialize_der().into());
    #[expect(deprecated, reason = "xp itself uses this provider")]
    let config = rustls::ServerConfig::builder_with_provider(Arc::new(rustls::crypto::ring::default_provider()));
    let config = config.with_safe_default_protocol_versions().unwrap().with_no_client_auth();
    let config = Arc::new(config.with_single_cert(vec![identity.cert.der().clone()], key).unwrap());
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let mirror = format!("https://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for stream in listener.incoming().flatten() {
            refuse(rustls::StreamOwned::new(rustls::ServerConnection::new(config.clone()).unwrap(), stream), 404);
        }
    });
    let lab = Lab::new();
    lab.write("ours.pem", identity.cert.pem());
    // The 404 can only come through a connection that was trusted.
    fetch(&lab, &mirror, &[("SSL_CERT_FILE", "ours.pem".into())]).says(&["status: 404"]);
    fetch(&lab, &mirror, &[]).says(&["certificate"]);
    fetch(&lab, &mirror, &[("SSL_CERT_FILE", "absent.pem".into())]).says(&["SSL_CERT_FILE is absent.pem"]);
}

#[cfg(all(target_os = "linux", target_env = "gnu"))]
#[test]
fn a_file_system_without_locks_gives_the_same_results() {
    let lab = Lab::with_spec(SMALL);
    lab.write("no_locks.c", "#include <errno.h>\nint flock(int file, int how) { errno = ENOSYS; return -1; }\n");
    Outcome::of(lab.program("cc").args(["-shared", "-fPIC", "-o", "no_locks.so", "no_locks.c"])).exits(0);
    for line in ["run s.toml --shard 1/1", "merge s.toml", "report s.toml"] {
        Outcome::of(lab.command(line).env("LD_PRELOAD", lab.path("no_locks.so"))).exits(0).says(&["cannot be locked"]);
    }
    lab.ok("run s.toml --out locked");
    assert_eq!(lab.results("results/s"), lab.results("locked/s"));
}

/// A package holds its own files, and a checkout may not support links.
#[test]
fn the_crates_hold_true_copies_of_the_spec_and_the_licences() {
    for (copy, original) in [
        ("crates/xp/specs/paper.toml", "experiments/paper.toml"),
        ("crates/xp/specs/best.toml", "experiments/best.toml"),
        ("crates/xp/LICENSE-MIT", "LICENSE-MIT"),
        ("crates/xp/LICENSE-APACHE", "LICENSE-APACHE"),
        ("crates/onnx/LICENSE-MIT", "LICENSE-MIT"),
        ("crates/onnx/LICENSE-APACHE", "LICENSE-APACHE"),
        ("crates/perifuse/LICENSE-MIT", "LICENSE-MIT"),
        ("crates/perifuse/LICENSE-APACHE", "LICENSE-APACHE"),
    ] {
        let [ours, theirs] = [copy, original].map(|name| std::fs::read(repository().join(name)).unwrap());
        assert!(ours == theirs && !repository().join(copy).is_symlink(), "run `cp {original} {copy}`");
    }
}
