{{/* A Job's ServiceAccount, Roles and bindings. */}}
{{- define "waitfor.jobAccess" }}
  {{- $annotations := include "waitfor.accessAnnotations" .values | fromYaml }}
  {{- $_ := set . "serviceAccountName" (tpl .values.serviceAccountName .context) }}
  {{- if and .rules (not .serviceAccountName) }}
    {{- $_ := set . "serviceAccountName" .rbacName }}
---
apiVersion: v1
kind: ServiceAccount
{{ include "waitfor.metadata" (dict "wait" . "name" .serviceAccountName "namespace" .context.Release.Namespace "annotations" $annotations) }}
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
