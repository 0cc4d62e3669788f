//! Each fault that `docs/reference/llvm-faults.md` lists still shows under LLVM 22.

use std::fs;
use std::path::Path;

use crate::common::Scratch;

#[test]
fn each_reproducer_is_listed_and_fails_as_its_first_line_says() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    let page = fs::read_to_string(root.join("docs/reference/llvm-faults.md")).unwrap();
    let paths: Vec<_> = root.join("tests/llvm-faults").read_dir().unwrap().map(|file| file.unwrap().path()).collect();
    assert_eq!(page.matches("(../../tests/llvm-faults/").count(), paths.len());
    for path in paths {
        let (name, text) = (path.file_name().unwrap().to_str().unwrap(), fs::read_to_string(&path).unwrap());
        assert!(page.contains(&format!("(../../tests/llvm-faults/{name})")), "{name} is not listed");
        let (kind, command) = text.lines().next().unwrap().trim_start_matches("; ").split_once(": ").unwrap();
        let check = match kind {
            "wrong-result" | "endless" => {
                format!("thimble reduce in.ll --interesting --kind {kind} --against \"{command}\"")
            }
            // A use after free ends in a signal or in a verifier error. Symbolizing the stack trace would take seconds.
            "crash" => format!("LLVM_DISABLE_SYMBOLIZATION=1 {command} in.ll 2>&1 | grep -q 'Stack dump'"),
            "hang" => format!("timeout 1 {command} in.ll; test $? = 124"),
            _ => panic!("{name} is of no known kind"),
        };
        Scratch::new(&text).run(0, &format!("opt-22 -passes=verify -disable-output in.ll && {{ {check}; }} # {name}"));
    }
}
