use serde_json::{Value, json};

use crate::manifest::hooks::{ARGOCD_HOOK, ARGOCD_WAVE, HELM_HOOK, HELM_WEIGHT};
use crate::manifest::kinds::{APPLICATION, JOB, NAMESPACE, PRIORITY_CLASS};
use crate::manifest::{Installer, Object, Placement, Step};

fn steps(annotations: &Value, installer: Installer) -> String {
    let object = json!({"metadata": {"annotations": annotations}});
    let placement = Placement::of(Object::new(&object), installer);
    let steps: Vec<String> = placement.steps.iter().map(Step::to_string).collect();
    steps.join(", ")
}

#[test]
fn annotations_place_an_object() {
    for (annotations, under_argocd, under_helm) in [
        (json!({}), "Sync wave 0", "main install"),
        (json!({ARGOCD_WAVE: -2}), "Sync wave -2", "main install"),
        (json!({HELM_WEIGHT: "3"}), "Sync wave 3", "main install"),
        (
            json!({ARGOCD_HOOK: "PostSync, PreSync,PreSync"}),
            "PreSync wave 0, PostSync wave 0",
            "main install",
        ),
        (
            json!({HELM_HOOK: "pre-install,post-upgrade", HELM_WEIGHT: "5"}),
            "PreSync wave 5, PostSync wave 5",
            "pre-install weight 5",
        ),
        (
            json!({ARGOCD_HOOK: "Skip", HELM_HOOK: "Pre-Install"}),
            "",
            "pre-install weight 0",
        ),
        (
            json!({ARGOCD_HOOK: "PostDelete", HELM_HOOK: "pre-install,typo"}),
            "PreSync wave 0",
            "",
        ),
        (json!({HELM_HOOK: "crd-install"}), "Sync wave 0", ""),
        (json!({HELM_HOOK: "test"}), "", ""),
    ] {
        let argocd = steps(&annotations, Installer::Argocd);
        assert_eq!(argocd, under_argocd, "{annotations}");
        let helm = steps(&annotations, Installer::Helm);
        assert_eq!(helm, under_helm, "{annotations}");
    }
}

#[test]
fn only_helm_applies_a_priority_class_first() {
    for (installer, expected) in [
        (
            Installer::Helm,
            [PRIORITY_CLASS, NAMESPACE, JOB, APPLICATION],
        ),
        (
            Installer::Argocd,
            [NAMESPACE, JOB, APPLICATION, PRIORITY_CLASS],
        ),
    ] {
        let mut kinds = [APPLICATION, JOB, PRIORITY_CLASS, NAMESPACE];
        kinds.sort_by_key(|&kind| installer.kind_rank(kind));
        assert_eq!(kinds, expected);
    }
}
