{{/* The options of the whole run. */}}

{{- define "waitfor.addRunOptions" }}
  {{- $labels := dict "release" .context.Release.Name "namespace" .context.Release.Namespace "job" .name }}
  {{- if .isJob }}
    {{- $_ := set $labels "wave" (int .values.wave) }}
  {{- end }}
  {{- include "waitfor.addWords" (list . (print "--timeout=" (include "waitfor.timeout" .))) }}
  {{- range $key, $value := $labels }}
    {{- include "waitfor.addWords" (list $ (printf "--label=%s=%v" $key $value)) }}
  {{- end }}
  {{- $args := include "waitfor.renderArgs" (list . .key .values.args) | fromJsonArray }}
  {{- include "waitfor.addArgs" (dict "wait" . "key" .key "args" $args "probe" "") }}
{{- end }}

{{- define "waitfor.addReports" }}
  {{- with .values.notify }}
    {{- if .url }}
      {{- $url := include "waitfor.addReference" (list $ (print $.key ".notify.url") .url) }}
      {{- include "waitfor.addWords" (list $ (print "--notify=env:" $url) (print "--notify-format=" .format) (print "--notify-on=" .when)) }}
    {{- end }}
  {{- end }}
  {{- with .values.pushgateway.url }}
    {{- if kindIs "map" . }}
      {{- include "waitfor.addWords" (list $ (print "--pushgateway=env:" (include "waitfor.addReference" (list $ (print $.key ".pushgateway.url") .)))) }}
    {{- else }}
      {{- include "waitfor.addWords" (list $ (print "--pushgateway=" (tpl . $.context))) }}
    {{- end }}
  {{- end }}
  {{- if .values.events }}
    {{- include "waitfor.addWords" (list . "--k8s-events") }}
    {{- include "waitfor.grant" (dict "wait" . "namespace" .context.Release.Namespace "resource" "events" "verbs" (list "create")) }}
  {{- end }}
{{- end }}

{{- define "waitfor.timeout" }}
  {{- if hasKey .values "timeout" }}
    {{- include "waitfor.text" .values.timeout }}
  {{- else if and .isJob (hasPrefix "helm-" .values.hook) }}
    {{- /* Helm gives up on a hook after five minutes, and does not say why. */ -}}
    4m
  {{- else -}}
    5m
  {{- end }}
{{- end }}

{{/* A duration that has been checked, in whole seconds, rounded up. */}}
{{- define "waitfor.seconds" }}
  {{- $units := dict "" 1 "ms" 0.001 "s" 1 "m" 60 "h" 3600 }}
  {{- $total := 0.0 }}
  {{- range regexFindAll "[0-9.]+[a-z]*" (include "waitfor.text" .) -1 }}
    {{- $total = addf $total (mulf (regexFind "[0-9.]+" .) (get $units (regexFind "[a-z]+" .))) }}
  {{- end }}
  {{- ceil $total | int64 }}
{{- end }}
