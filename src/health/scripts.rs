//! Where Lua health checks come from, and which one a kind gets.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::lua::Script;
use super::table::Table;
use crate::base::file::{FileError, read_text};
use crate::base::invalid::Invalid;
use crate::base::source::FILE_LIMIT;
use crate::manifest;

const SPLIT_KEY: &str = "resource.customizations.health.";
const OLD_KEY: &str = "resource.customizations";

#[derive(clap::Args)]
#[command(next_help_heading = "Argo CD's Lua health checks")]
pub struct ScriptArgs {
    /// Judge every object with this script
    #[arg(long, value_name = "FILE")]
    health_script: Option<PathBuf>,

    /// Take the scripts from this ConfigMap in the cluster
    #[arg(long, value_name = "NAMESPACE/NAME", value_parser = config_map_name)]
    pub argocd_cm: Option<(String, String)>,

    /// Take the scripts from this manifest of argocd-cm
    #[arg(long, value_name = "FILE", conflicts_with = "argocd_cm")]
    argocd_cm_file: Option<PathBuf>,

    /// Take the scripts from DIR/<group>/<Kind>/health.lua
    #[arg(long, value_name = "DIR")]
    health_dir: Option<PathBuf>,
}

fn config_map_name(text: &str) -> Result<(String, String), &'static str> {
    let name = |part| manifest::check_name(part).ok();
    text.split_once('/')
        .and_then(|(namespace, own)| name(namespace).zip(name(own)))
        .ok_or("expected NAMESPACE/NAME, such as argocd/argocd-cm")
}

#[derive(Clone, Default, PartialEq)]
pub struct Scripts {
    for_all: Option<Script>,
    config_map: Table,
    folder: Table,
}

impl ScriptArgs {
    /// All but `--argocd-cm`, which needs the cluster.
    pub fn load(&self) -> Result<Scripts, Invalid> {
        let scripts = Scripts {
            for_all: self.health_script.as_deref().map(script_in).transpose()?,
            config_map: self
                .argocd_cm_file
                .as_deref()
                .map_or(Ok(Table::default()), from_manifest)?,
            folder: self
                .health_dir
                .as_deref()
                .map_or(Ok(Table::default()), from_folder)?,
        };
        let tables = scripts.config_map.scripts().chain(scripts.folder.scripts());
        scripts
            .for_all
            .iter()
            .chain(tables)
            .try_for_each(Script::check_syntax)
            .map_err(Invalid::new)?;
        Ok(scripts)
    }
}

impl Scripts {
    pub fn with_config_map(&self, config_map: &Value) -> Result<Self, Invalid> {
        Ok(Self {
            config_map: from_config_map(config_map)?,
            ..self.clone()
        })
    }

    pub fn find(&self, group: &str, kind: &str) -> Option<&Script> {
        let key = if group.is_empty() {
            kind.to_owned()
        } else {
            format!("{group}/{kind}")
        };
        self.for_all
            .as_ref()
            .or_else(|| self.config_map.find(&key))
            .or_else(|| self.folder.find(&key))
    }
}

fn script_in(path: &Path) -> Result<Script, Invalid> {
    Ok(Script::new(
        path.display().to_string(),
        &read_text(path, FILE_LIMIT)?,
    ))
}

fn from_manifest(path: &Path) -> Result<Table, Invalid> {
    let objects = manifest::parse(&read_text(path, manifest::SIZE_LIMIT)?)
        .map_err(|problem| problem.about(path.display()))?;
    let config_maps: Vec<&Value> = objects
        .iter()
        .filter(|object| object["kind"] == "ConfigMap")
        .collect();
    match (
        config_maps
            .iter()
            .find(|config_map| config_map["metadata"]["name"] == "argocd-cm"),
        config_maps.as_slice(),
    ) {
        (Some(config_map), _) | (None, [config_map]) => from_config_map(config_map),
        _ => Err(Invalid::new(format!(
            "{} holds no ConfigMap named argocd-cm",
            path.display()
        ))),
    }
}

fn from_config_map(config_map: &Value) -> Result<Table, Invalid> {
    let mut table = Table::default();
    if let Some(yaml) = config_map["data"][OLD_KEY].as_str() {
        let documents = manifest::documents(yaml).map_err(|problem| problem.about(OLD_KEY))?;
        for (key, settings) in documents.iter().filter_map(Value::as_object).flatten() {
            if let Some(source) = settings["health.lua"]
                .as_str()
                .filter(|source| !source.trim().is_empty())
            {
                table.insert(key.trim_start_matches('/').into(), Script::new(key, source));
            }
        }
    }
    for (key, source) in config_map["data"].as_object().into_iter().flatten() {
        if let (Some(name), Some(source)) = (
            key.strip_prefix(SPLIT_KEY),
            source.as_str().filter(|source| !source.trim().is_empty()),
        ) {
            table.insert(
                if name == "all" {
                    "*/*".into()
                } else {
                    name.replacen('_', "/", 1)
                },
                Script::new(name, source),
            );
        }
    }
    Ok(table)
}

fn from_folder(root: &Path) -> Result<Table, Invalid> {
    let folders_in = |folder: &Path| -> Result<Vec<PathBuf>, Invalid> {
        let entries = std::fs::read_dir(folder).map_err(|error| FileError::io(folder, error))?;
        // A mounted ConfigMap has every file again under `..data`.
        let shown = entries
            .flatten()
            .filter(|entry| !entry.file_name().to_string_lossy().starts_with('.'));
        Ok(shown
            .map(|entry| entry.path())
            .filter(|path| path.is_dir())
            .collect())
    };
    let mut table = Table::default();
    for group in folders_in(root)? {
        for folder in folders_in(&group)?
            .into_iter()
            .chain([group])
            .filter(|folder| folder.join("health.lua").is_file())
        {
            let key = folder
                .strip_prefix(root)
                .unwrap_or(&folder)
                .to_string_lossy()
                .replace('_', "*");
            table.insert(key, script_in(&folder.join("health.lua"))?);
        }
    }
    if table.scripts().next().is_none() {
        return Err(Invalid::new(format!(
            "{} holds no <group>/<Kind>/health.lua",
            root.display()
        )));
    }
    Ok(table)
}
