//! The scripts of `bench` read their arguments before they build anything.

use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::process::Command;

#[test]
fn each_script_has_help_and_refuses_an_unknown_flag() {
    let files = PathBuf::from(concat!(env!("CARGO_MANIFEST_DIR"), "/../bench")).read_dir().unwrap();
    let is_script = |path: &PathBuf| path.is_file() && path.metadata().unwrap().permissions().mode() & 0o100 != 0;
    let scripts: Vec<_> = files.map(|file| file.unwrap().path()).filter(is_script).collect();
    assert!(scripts.len() > 10);
    for script in scripts {
        for (flag, code) in [("--help", 0), ("--no-such-flag", 2)] {
            let output = Command::new("python3").arg("-B").arg(&script).arg(flag).output().unwrap();
            let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
            assert!(output.status.code() == Some(code) && text.starts_with("usage: "), "{script:?} {flag}: {text}");
        }
    }
}
