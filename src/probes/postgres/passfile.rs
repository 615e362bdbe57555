//! libpq's password file: lines of `host:port:database:user:password`.

use crate::base::secret::Secret;

/// The password of the first line that matches.
pub fn find(entries: &str, wanted: [&str; 4]) -> Option<Secret> {
    let matches = |fields: &Vec<String>| {
        fields.len() > 4
            && fields
                .iter()
                .zip(wanted)
                .all(|(field, own)| field == "*" || field == own)
    };
    let entry = entries
        .lines()
        .filter(|line| !line.starts_with('#'))
        .map(fields)
        .find(matches)?;
    Some(&entry[4])
        .filter(|password| !password.is_empty())
        .map(Secret::new)
}

fn fields(line: &str) -> Vec<String> {
    let (mut fields, mut field, mut characters) = (Vec::new(), String::new(), line.chars());
    while let Some(character) = characters.next() {
        match character {
            '\\' => field.push(characters.next().unwrap_or('\\')),
            ':' => fields.push(std::mem::take(&mut field)),
            _ => field.push(character),
        }
    }
    fields.push(field);
    fields
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_matching_line_wins() {
        let entries = "#db:*:*:*:comment\r\nshort:line\r\ndb:1:*:app:port\r\ndb:*:todo:app:a\\:b\\\\c\r\n*:*:*:*:rest";
        assert_eq!(
            find(entries, ["db", "5432", "todo", "app"])
                .unwrap()
                .expose(),
            r"a:b\c"
        );
        assert_eq!(
            find(entries, ["db", "5432", "todo", "other"])
                .unwrap()
                .expose(),
            "rest"
        );
        assert!(find("db:*:*:*:x", ["other", "5432", "todo", "app"]).is_none());
    }
}
