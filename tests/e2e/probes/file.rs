use crate::support::process::{scratch_dir, write};
use crate::support::run::waitfor;

#[test]
fn paths_globs_and_contents() {
    let dir = scratch_dir();
    write(&dir, "certs/a.crt", "");
    write(
        &dir,
        "certs/b.crt",
        format!("{}needle", "x".repeat((256 << 10) - 3)),
    );
    write(&dir, "volume/..data", "");
    write(&dir, "odd[1]", "");
    std::os::unix::fs::symlink("none", dir.path().join("dangling")).unwrap();
    let once = |rest: &str| waitfor(&format!("--once file {rest}")).dir(&dir).run();
    once("certs certs/a.crt '**/b.crt' 'odd[1]'").exits(0);
    once("certs 'certs/*.crt' --non-empty").exits(0);
    once("'certs/*' --contains needle")
        .exits(0)
        .says("certs/b.crt matches");
    once("certs/a.crt --non-empty")
        .exits(1)
        .concludes("is empty");
    once("certs/b.crt --contains other")
        .exits(1)
        .concludes("does not hold");
    once("'volume/*'").exits(1).concludes("nothing matches");
    once("dangling")
        .exits(1)
        .concludes("is a link to none, which does not exist");
    once("vault/secrets/config")
        .exits(1)
        .concludes("does not exist; there is no folder vault");
    once("'certs/old/a*.crt'")
        .exits(1)
        .concludes("nothing matches; there is no folder certs/old");
    once("certs/c.crt 'certs/c*'")
        .exits(1)
        .never_says("no folder");
}

#[test]
#[cfg(target_os = "linux")]
fn globs_of_every_form() {
    use std::os::unix::ffi::OsStrExt;
    let dir = scratch_dir();
    write(&dir, "a/b/c.crt", "x");
    std::fs::write(
        dir.path()
            .join(std::ffi::OsStr::from_bytes(b"a/b/\xff.key")),
        "",
    )
    .unwrap();
    std::os::unix::fs::symlink("..", dir.path().join("a/b/up")).unwrap();
    std::os::unix::fs::symlink("loop", dir.path().join("a/loop")).unwrap();
    let once = |rest: &str| waitfor(&format!("--once file {rest}")).dir(&dir).run();
    once(&format!(
        "'a/b/*.crt' 'a/b/*.key' '*/?/[a-c].crt' 'a/**/c.crt' 'a/*/' 'a/**' '{}/*/b'",
        dir.path().display()
    ))
    .exits(0);
    once("'**/none' 'a/*/none' 'a/b/c.*/' 'none/*' 'a/b/c.crt/*' --invert").exits(0);
    once("/proc/version --non-empty").exits(0);
}

#[test]
#[cfg_attr(not(feature = "servers"), ignore)]
fn what_cannot_be_looked_into_is_not_absent() {
    use std::os::unix::fs::PermissionsExt;
    let jail = crate::support::jail::Jail::with_binary();
    write(&jail.root, "closed/inner/a.lock", "");
    crate::support::process::fifo(&jail.root, "pipe");
    let set_mode = |mode| {
        std::fs::set_permissions(
            jail.root.path().join("closed"),
            std::fs::Permissions::from_mode(mode),
        )
    };
    set_mode(0o000).unwrap();
    for pattern in [
        "/closed/inner/*.lock",
        "/closed/*",
        "/*/inner/a.lock",
        "/clo*/**/a.lock",
    ] {
        jail.waitfor(&format!("--once file '{pattern}' --invert"))
            .run()
            .exits(1)
            .concludes("no permission");
    }
    set_mode(0o755).unwrap();
    jail.waitfor("--once file /pipe --contains x --invert")
        .run()
        .exits(1)
        .concludes("not a regular file");
}
