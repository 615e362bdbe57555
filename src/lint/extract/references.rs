//! The objects that another points at, and without which Argo CD does not call it Healthy.

use serde_json::Value;

use super::wanted::Wanted;
use crate::lint::resource::Resource;
use crate::lint::tables::references::{HealthReference, REFERENCES};
use crate::manifest::{Catalogue, FieldPath, Kind};

/// What one field of an object points at.
pub struct PointedAt<'a> {
    pub field: FieldPath,
    /// Any one of these is enough.
    pub wanted: Vec<Wanted<'a>>,
    /// Without it the object turns Degraded. Otherwise it stays Progressing.
    pub degrades: bool,
}

/// A value, and where it is in its object.
struct PlacedField<'a> {
    path: FieldPath,
    value: &'a Value,
}

pub fn references<'a>(resource: &Resource<'a>, catalogue: &Catalogue<'a>) -> Vec<PointedAt<'a>> {
    let mut pointed_at = Vec::new();
    for row in REFERENCES.iter().filter(|row| row.kind == resource.kind()) {
        let entries = fields_at(resource.object.json, row.path);
        let wanted = |entry: &PlacedField<'a>| target_of(entry.value, row, resource, catalogue);
        let degrades = row.degrades;
        if row.one_is_enough {
            let wanted = entries.iter().map(wanted).collect();
            pointed_at.push(PointedAt {
                field: FieldPath::of(row.path),
                wanted,
                degrades,
            });
        } else {
            for entry in entries {
                pointed_at.push(PointedAt {
                    wanted: vec![wanted(&entry)],
                    field: entry.path,
                    degrades,
                });
            }
        }
    }
    pointed_at
}

/// Reads an entry such as `{kind, name}`.
fn target_of<'a>(
    entry: &'a Value,
    row: &HealthReference,
    from: &Resource<'a>,
    catalogue: &Catalogue<'a>,
) -> Wanted<'a> {
    let Some(name) = entry["name"].as_str() else {
        return Wanted::Unknown;
    };
    let group_of_version = entry["apiVersion"]
        .as_str()
        .map(|version| version.split_once('/').unwrap_or_default().0);
    let kind = Kind::new(
        entry["group"]
            .as_str()
            .or(group_of_version)
            .unwrap_or(row.default.group),
        entry["kind"].as_str().unwrap_or(row.default.name),
    );
    let namespace = entry["namespace"].as_str().unwrap_or(from.namespace());
    Wanted::existing(catalogue.id(kind, namespace, name))
}

/// The values at a dotted path. A list on the way stands for each of its items.
fn fields_at<'a>(root: &'a Value, dotted: &str) -> Vec<PlacedField<'a>> {
    let mut fields = vec![PlacedField {
        path: FieldPath::default(),
        value: root,
    }];
    for key in dotted.split('.') {
        for parent in std::mem::take(&mut fields) {
            let path = parent.path.key(key);
            match &parent.value[key] {
                Value::Array(items) => {
                    for (index, value) in items.iter().enumerate() {
                        fields.push(PlacedField {
                            path: path.clone().index(index),
                            value,
                        });
                    }
                }
                value => fields.push(PlacedField { path, value }),
            }
        }
    }
    fields
}
