{{/* The rules that a wait needs. */}}

{{- define "waitfor.grantObjects" }}
  {{- $verbs := ternary (list "list" "watch") (list "get" "list" "watch") (empty .names) }}
  {{- include "waitfor.grant" (dict "wait" $.wait "namespace" $.namespace "resource" .resource "names" .names "verbs" $verbs) }}

  {{- $conditions := include "waitfor.valuesOf" (list "--for" .args) | fromJsonArray }}
  {{- $wantsHealth := empty $conditions }}
  {{- range $conditions }}
    {{- /* A reference, which starts with a brace here, may hold any condition. */}}
    {{- $wantsHealth = or $wantsHealth (regexMatch "(?i)^\\s*(healthy|{)" .) }}
  {{- end }}
  {{- if and (eq .resource "services") $wantsHealth }}
    {{- include "waitfor.grant" (dict "wait" $.wait "namespace" $.namespace "resource" "endpointslices.discovery.k8s.io" "verbs" (list "list" "watch")) }}
  {{- end }}

  {{- $explained := list "deployments.apps" "statefulsets.apps" "daemonsets.apps" "replicasets.apps" "jobs.batch" "pods" "services" "persistentvolumeclaims" }}
  {{- if and .wait.values.rbac.causes (has .resource $explained) }}
    {{- $reads := dict "pods" "list" "events" "list" "persistentvolumeclaims" "get" }}
    {{- range $resource, $verb := $reads }}
      {{- include "waitfor.grant" (dict "wait" $.wait "namespace" $.namespace "resource" $resource "verbs" (list $verb)) }}
    {{- end }}
    {{- if not .names }}
      {{- include "waitfor.grant" (dict "wait" $.wait "namespace" $.namespace "resource" .resource "verbs" (list "get")) }}
    {{- end }}
  {{- end }}
{{- end }}

{{- define "waitfor.grantArgocdCm" }}
  {{- range include "waitfor.valuesOf" (list "--argocd-cm" .args) | fromJsonArray }}
    {{- if not (regexMatch "^[-a-z0-9]+/[-.a-z0-9]+$" .) }}
      {{- fail (printf "%s: --argocd-cm takes NAMESPACE/NAME, written out so that the Role can name it" $.key) }}
    {{- end }}
    {{- include "waitfor.grant" (dict "wait" $.wait "namespace" (dir .) "resource" "configmaps" "names" (list (base .)) "verbs" (list "get")) }}
  {{- end }}
{{- end }}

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
