{{/* Notes that the wait needs `verbs` on `resource` (plural.group), perhaps only on `names`. */}}
{{- define "waitfor.grant" }}
  {{- $parts := splitList "." .resource }}
  {{- $rule := dict "apiGroups" (list (join "." (rest $parts))) "resources" (list (first $parts)) "verbs" .verbs }}
  {{- with .names }}
    {{- $_ := set $rule "resourceNames" . }}
  {{- end }}
  {{- include "waitfor.addRule" (dict "wait" .wait "namespace" .namespace "rule" $rule) }}
{{- end }}

{{/* An empty namespace stands for the whole cluster. */}}
{{- define "waitfor.addRule" }}
  {{- $_ := set .wait.rules .namespace (append (get .wait.rules .namespace | default list) .rule | uniq) }}
{{- end }}

{{/* A Job's ServiceAccount, Roles and bindings. A hook with none of them gets an empty ConfigMap in their place. */}}
{{- define "waitfor.jobAccess" }}
  {{- $annotations := include "waitfor.accessAnnotations" .values | fromYaml }}
  {{- $_ := set . "serviceAccountName" (tpl .values.serviceAccountName .context) }}
  {{- if and .rules (not .serviceAccountName) }}
    {{- $_ := set . "serviceAccountName" .rbacName }}
---
apiVersion: v1
kind: ServiceAccount
{{ include "waitfor.metadata" (dict "wait" . "name" .serviceAccountName "namespace" .context.Release.Namespace "annotations" $annotations) }}
  {{- else if not (or (and .rules .values.rbac.create) (has .values.hook (list "helm-post" "none"))) }}
---
apiVersion: v1
kind: ConfigMap
{{ include "waitfor.metadata" (dict "wait" . "name" (print .rbacName ".first-hook") "namespace" .context.Release.Namespace "annotations" $annotations) }}
  {{- end }}
  {{- include "waitfor.roles" (dict "wait" . "annotations" $annotations) }}
{{- end }}

{{/* A Role and its binding for each namespace that the wait reads. */}}
{{- define "waitfor.roles" }}
  {{- $release := .wait.context.Release }}
  {{- range $namespace, $rules := ternary .wait.rules dict .wait.values.rbac.create }}
    {{- $kind := ternary "ClusterRole" "Role" (empty $namespace) }}
    {{- $name := $.wait.rbacName }}
    {{- /* Releases of one name, in two namespaces, may both read from a third. */}}
    {{- if ne $namespace $release.Namespace }}
      {{- $name = printf "%s.%s" $release.Namespace $name }}
    {{- end }}
    {{- $metadata := include "waitfor.metadata" (dict "wait" $.wait "name" $name "namespace" $namespace "annotations" $.annotations) }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}
{{ $metadata }}
rules: {{- toYaml $rules | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
{{ $metadata }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: {{ $kind }}
  name: {{ quote $name }}
subjects:
  - kind: ServiceAccount
    name: {{ quote $.wait.serviceAccountName }}
    namespace: {{ quote $release.Namespace }}
  {{- end }}
{{- end }}
