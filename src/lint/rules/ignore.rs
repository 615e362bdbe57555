//! The annotation that turns a rule off for one object.

use crate::lint::resource::Resource;
use crate::manifest::hooks::comma_separated;

/// Each line of its value is `RULE[, RULE]: reason`.
pub const IGNORE: &str = "waitfor/ignore";

/// The names of the rules that the object's annotation turns off.
pub fn ignored_on(resource: &Resource<'_>) -> Vec<String> {
    let text = resource.object.annotation(IGNORE).unwrap_or_default();
    let lists = text.lines().filter_map(|line| line.split(':').next());
    lists
        .flat_map(comma_separated)
        .filter(|name| !name.is_empty())
        .map(String::from)
        .collect()
}
