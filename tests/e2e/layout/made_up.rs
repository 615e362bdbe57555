//! The rules, tried on small trees that keep them or break them.

use super::file::File;
use super::rules;
use super::tree::Tree;

/// Each line of `text` is a file: its name, a space and its code. A later line for the same file
/// is added to it.
fn tree(text: &str) -> Tree {
    let mut sources = std::collections::BTreeMap::<&str, String>::new();
    for line in text.lines().map(str::trim) {
        let (name, code) = line.split_once(' ').unwrap_or((line, ""));
        *sources.entry(name).or_default() += &format!("{code}\n");
    }
    let files = sources.iter().map(|(name, code)| File::parse(name, code));
    Tree {
        files: files.collect(),
    }
}

/// With `code` in a file of the first folder of the map.
fn imports_from_below(code: &str) -> Vec<String> {
    let tree = tree(&format!(
        "lib.rs mod base; mod cli; pub use cli::main; fn seeded() {{}}
         base/mod.rs mod text; mod exit;
         base/exit.rs
         base/text.rs {code}
         cli/mod.rs use crate::base::text;"
    ));
    Vec::from_iter(rules::imports_from_below(&tree, &["base", "cli"]))
}

#[test]
fn an_import_from_below_is_seen_however_it_is_written() {
    for code in [
        "use crate::cli::main;",
        "use crate::cli;",
        "use crate::cli as other;",
        "use crate::{base, cli};",
        "use crate::{base::{exit, text}, cli::{self, main},};",
        "use {crate::cli, std::fs};",
        "use super::super::cli;",
        "use crate::main;",
        "use crate as root; fn f() { root::cli::main() }",
        "fn f() { crate::cli::main() }",
        "fn f() -> Vec<super::super::cli::Call> {}",
        "fn f<'a>(a: &'a str) { g('\"', '{'); crate::cli::main::<'a>(\"\") }",
        "mod tests { use super::super::super::cli; }",
    ] {
        let found = imports_from_below(code);
        assert_eq!(found, ["base/text.rs imports cli"], "{code}");
    }
}

#[test]
fn what_only_looks_like_an_import_from_below_is_not_one() {
    for code in [
        "use super::exit; use crate::base::exit::OK;",
        "use other::cli; fn f() { cli::main(); crate::seeded() }",
        "// use crate::cli;",
        "/* use crate::cli; */",
        r#"const A: &str = "\" use crate::cli;";"#,
        r##"const A: &str = r#"" use crate::cli;"#;"##,
        "fn f() -> impl Sized + use<> {}",
        "mod inner { use super::super::exit; }",
    ] {
        assert_eq!(imports_from_below(code), [""; 0], "{code}");
    }
}

/// The circles of a folder in which `b` imports from `a`, with the further lines `more`.
fn circles(more: &str) -> Vec<String> {
    let tree = tree(&format!(
        "lib.rs mod top;
         top/mod.rs pub use self::b::B; use b::Other as Renamed; use self::a::A; struct Own(A, B);
         top/a.rs
         top/b.rs use super::a::A;
         top/c/mod.rs pub use self::inner::C;
         top/c/inner.rs
         {more}"
    ));
    let circles = rules::circles(&tree).into_iter();
    circles
        .map(|circle| format!("{}: {}", circle.folder, circle.members.join(" ")))
        .collect()
}

#[test]
fn a_circle_is_seen_however_it_is_closed() {
    for code in [
        "use super::b::B;",
        "use super::{b, c};",
        "use self::super::b;",
        "use crate::top::b::B;",
        "use super::B;",
        "use super::Renamed;",
        "use crate::top::B;",
        "use crate::top; fn f() { top::B::new() }",
        "use crate::top::{self}; fn f() { top::b::f() }",
        "fn f() { super::b::f() }",
        "mod inner { use super::super::B; }",
        "mod tests { fn f() {} } use super::b;",
    ] {
        assert_eq!(circles(&format!("top/a.rs {code}")), ["top: a b"], "{code}");
    }
}

#[test]
fn a_circle_may_be_long_or_deep() {
    let through_a_subfolder = "top/a.rs use super::c::C;
                               top/c/inner.rs use super::super::B;";
    assert_eq!(circles(through_a_subfolder), ["top: a b c"]);

    let inside_a_subfolder = "top/c/inner.rs use super::other;
                              top/c/other.rs use crate::top::c::C;";
    assert_eq!(circles(inside_a_subfolder), ["top/c: inner other"]);

    let through_a_sibling = "top/a.rs use super::b::C;
                             top/b.rs pub use super::c::C;";
    assert_eq!(circles(through_a_sibling), ["top: a b"]);
}

#[test]
fn tests_and_the_parents_own_items_make_no_circle() {
    for more in [
        "top/a.rs use super::Own;",
        "top/a.rs use super::c::C;",
        "top/a.rs mod tests { use super::super::b; }",
        "top/c/tests.rs use crate::top::b;\n top/b.rs use super::c;",
        "top/a.rs use other::b; fn f() { b::f() }",
    ] {
        assert_eq!(circles(more), [""; 0], "{more}");
    }
}

#[test]
fn only_a_glob_of_an_own_module_outside_tests_is_refused() {
    let tree = tree(
        "top/mod.rs pub use self::a::*;
         top/a.rs use other::prelude::*; use super::Kind::*; mod tests { use super::*; }",
    );
    assert_eq!(
        Vec::from_iter(rules::globs(&tree)),
        ["top/mod.rs has self::a::*"]
    );
}

#[test]
fn a_public_type_needs_a_doc_comment_of_its_own() {
    let tree = tree(
        "a.rs //! Of the module.
         a.rs pub struct First;
         a.rs /// Said.
         a.rs #[derive(Clone)] pub struct Said { a: [u8; 2] }
         a.rs // Not a doc comment.
         a.rs pub(crate) enum Choice {}
         a.rs pub trait Job { type Output; }
         a.rs pub(super) type Alias = u8;
         a.rs struct Private;
         a.rs mod tests { pub struct Fake; }",
    );
    let expected = ["First", "Choice", "Job", "Alias"].map(|name| format!("{name} in a.rs"));
    assert_eq!(rules::undocumented_types(&tree), expected);
}

#[test]
fn only_associated_types_may_share_a_name() {
    let tree = tree(
        "a.rs pub struct Twice; trait Job { type Output; } enum Local {}
         b.rs type Twice = u8; impl<T> Job for T { type Output = u8; }
         c.rs fn f(_: impl Job) { type Local = u8; }",
    );
    let expected = [
        ("Local", vec!["a.rs", "c.rs"]),
        ("Twice", vec!["a.rs", "b.rs"]),
    ];
    assert_eq!(rules::shared_type_names(&tree), expected.into());
}
