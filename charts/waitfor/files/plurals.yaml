# Generated from src/manifest: `UPDATE_DOCS=1 cargo test --lib chart_tables` rewrites it.
# The endings of usual plurals. The first that fits applies; any other word takes an s.
- {singular: "ay", plural: "ays"}
- {singular: "ey", plural: "eys"}
- {singular: "oy", plural: "oys"}
- {singular: "uy", plural: "uys"}
- {singular: "y", plural: "ies"}
- {singular: "s", plural: "ses"}
- {singular: "x", plural: "xes"}
- {singular: "ch", plural: "ches"}
- {singular: "sh", plural: "shes"}
