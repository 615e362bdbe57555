//! libpq's password file: lines of `host:port:database:user:password`.

use crate::base::secret::Secret;

/// The login whose password is looked up.
#[derive(Clone, Copy)]
pub struct PassfileKey<'a> {
    pub host: &'a str,
    pub port: u16,
    pub database: &'a str,
    pub user: &'a str,
}

/// The password of the first line that matches `key`, unless it is empty.
pub fn find(passfile: &str, key: PassfileKey<'_>) -> Option<Secret> {
    let matches = |field: &str, wanted: &str| field == "*" || field == wanted;
    for line in passfile.lines().filter(|line| !line.starts_with('#')) {
        if let [host, port, database, user, password, ..] = fields(line).as_slice()
            && matches(host, key.host)
            && matches(port, &key.port.to_string())
            && matches(database, key.database)
            && matches(user, key.user)
        {
            return (!password.is_empty()).then(|| Secret::new(password));
        }
    }
    None
}

/// Splits a line at each `:` that no backslash escapes.
fn fields(line: &str) -> Vec<String> {
    let mut fields = Vec::new();
    let mut field = String::new();
    let mut characters = line.chars();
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

    fn key(host: &'static str, user: &'static str) -> PassfileKey<'static> {
        PassfileKey {
            host,
            port: 5432,
            database: "todo",
            user,
        }
    }

    #[test]
    fn the_first_matching_line_wins() {
        let entries = "#db:*:*:*:comment\r\nshort:line\r\ndb:1:*:app:port\r\n\
                       db:*:todo:app:a\\:b\\\\c\r\n*:*:*:*:rest";
        assert_eq!(find(entries, key("db", "app")).unwrap().expose(), r"a:b\c");
        assert_eq!(find(entries, key("db", "other")).unwrap().expose(), "rest");
        assert!(find("db:*:*:*:x", key("other", "app")).is_none());
    }
}
