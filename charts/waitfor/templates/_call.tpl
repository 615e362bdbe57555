{{/* (list WAIT CALL). Starts a wait from the dict that a parent chart gave to a template. */}}
{{- define "waitfor.readCall" }}
  {{- $wait := first . }}
  {{- $call := last . }}
  {{- if not (and $call.context $call.name) }}
    {{- fail "waitfor's templates take (dict \"context\" $ \"name\" NAME)" }}
  {{- end }}
  {{- $chart := $call.chart | default $call.context.Subcharts.waitfor | required "waitfor has an alias: also give \"chart\" .Subcharts.ALIAS" }}
  {{- $key := print (ternary "containers." "jobs." (not $wait.isJob)) $call.name }}

  {{- $shape := get ($chart.Files.Get "files/keys.yaml" | fromYaml) (ternary "container" "job" (not $wait.isJob)) }}
  {{- $passed := omit $call "context" "name" "chart" }}
  {{- if not $wait.isJob }}
    {{- /* Not keys of a container, but one dict should serve all its templates. */}}
    {{- $passed = omit $passed "serviceAccountName" "annotations" "command" }}
    {{- /* The first release let the dict of a listed container hold anything else. */}}
    {{- if hasKey $chart.Values.containers $call.name }}
      {{- range keys $passed }}
        {{- if not (hasKey $shape .) }}
          {{- $_ := unset $passed . }}
        {{- end }}
      {{- end }}
    {{- end }}
  {{- end }}
  {{- /* Through JSON, lists and numbers get the types that they have in values. */}}
  {{- $passed = mustToJson $passed | fromJson }}
  {{- include "waitfor.dropNulls" $passed }}
  {{- include "waitfor.checkShape" (dict "key" $key "value" $passed "shape" $shape) }}

  {{- range $field, $value := dict "context" $call.context "chart" $chart "key" $key "name" $call.name "passed" $passed }}
    {{- $_ := set $wait $field $value }}
  {{- end }}
{{- end }}

{{/* (list WAIT CALL) */}}
{{- define "waitfor.planContainer" }}
  {{- $wait := first . }}
  {{- include "waitfor.readCall" . }}
  {{- $containers := $wait.chart.Values.containers }}
  {{- if not (or (hasKey $containers $wait.name) (pick $wait.passed "gates" "stages")) }}
    {{- fail (printf "%s.%s: it is not in the values, and no gates or stages were passed" $wait.chart.Chart.Name $wait.key) }}
  {{- end }}
  {{- $_ := set $wait "own" (get $containers $wait.name) }}
  {{- include "waitfor.plan" $wait }}
{{- end }}

{{/* (list WAIT CALL) */}}
{{- define "waitfor.planCommand" }}
  {{- $command := (last .).command }}
  {{- include "waitfor.planContainer" . }}
  {{- if not (and (kindIs "slice" $command) $command) }}
    {{- fail (printf "%s: give \"command\", the application's command as a list" (first .).key) }}
  {{- end }}
{{- end }}

{{/* A parent's unset value is a key that was left out, as a null in values is. */}}
{{- define "waitfor.dropNulls" }}
  {{- range $key, $value := . }}
    {{- if kindIs "invalid" $value }}
      {{- $_ := unset $ $key }}
    {{- else if kindIs "map" $value }}
      {{- include "waitfor.dropNulls" $value }}
    {{- end }}
  {{- end }}
{{- end }}
