{{/* Checks `value` against `shape`, a part of files/keys.yaml. */}}
{{- define "waitfor.checkShape" }}
  {{- if kindIs "map" .shape }}
    {{- include "waitfor.checkShape" (dict "key" .key "value" .value "shape" "a map") }}
    {{- range $field, $value := .value }}
      {{- if not (hasKey $.shape $field) }}
        {{- fail (printf "%s: unknown key %q; the keys are %s" $.key $field (keys $.shape | sortAlpha | join ", ")) }}
      {{- end }}
      {{- include "waitfor.checkShape" (dict "key" (print $.key "." $field) "value" $value "shape" (get $.shape $field)) }}
    {{- end }}
  {{- else if kindIs "slice" .shape }}
    {{- include "waitfor.checkShape" (dict "key" .key "value" .value "shape" "a list") }}
    {{- range $index, $item := .value }}
      {{- include "waitfor.checkShape" (dict "key" (printf "%s[%d]" $.key $index) "value" $item "shape" (first $.shape)) }}
    {{- end }}
  {{- else }}
    {{- $text := include "waitfor.text" .value }}
    {{- $is := dict
      "a map" (kindIs "map" .value)
      "a list" (kindIs "slice" .value)
      "a string" (kindIs "string" .value)
      "a boolean" (kindIs "bool" .value)
      "a whole number" (regexMatch "^-?(0|[1-9][0-9]*)$" $text)
      "a duration" (regexMatch "^([0-9]+|([0-9]+(\\.[0-9]+)?(ms|s|m|h))+)$" $text)
    }}
    {{- $fits := false }}
    {{- range splitList " or " .shape }}
      {{- $fits = or $fits (ternary (get $is .) (eq . $text) (hasKey $is .)) }}
    {{- end }}
    {{- if not $fits }}
      {{- fail (printf "%s: it must be %s" .key .shape) }}
    {{- end }}
  {{- end }}
{{- end }}

{{- define "waitfor.checkName" }}
  {{- if or (gt (len .name) .limit) (not (regexMatch "^[a-z0-9]([-a-z0-9]*[a-z0-9])?$" .name)) }}
    {{- fail (printf "%s: %q must be at most %d lower-case letters, digits and dashes" .key .name .limit) }}
  {{- end }}
{{- end }}
