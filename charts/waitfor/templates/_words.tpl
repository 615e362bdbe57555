{{/* A scalar as it was written. `toString` would turn 1000000 into 1e+06. */}}
{{- define "waitfor.text" }}
  {{- kindIs "string" . | ternary . (toJson .) }}
{{- end }}

{{/* (list WAIT KEY TEXT). The text through `tpl`. It must not come out empty. */}}
{{- define "waitfor.render" }}
  {{- $wait := index . 0 }}
  {{- $key := index . 1 }}
  {{- $text := kindIs "invalid" (index . 2) | ternary "" (include "waitfor.text" (index . 2)) }}
  {{- /* For an unguarded .Values.db.host in an entry of `jobs`, `tpl` would say only "nil pointer". */}}
  {{- if not (or (hasKey $wait "passed") (regexMatch "{{-? *(if|with) " $text)) }}
    {{- range regexFindAll "{{-? *\\$?\\.Values\\.\\w+\\." $text -1 }}
      {{- $name := regexFind "\\w+\\.$" . | trimSuffix "." }}
      {{- if not (hasKey $wait.context.Values $name) }}
        {{- fail (printf "%s: there is no .Values.%s. %s" $key $name (include "waitfor.valuesHint" $wait)) }}
      {{- end }}
    {{- end }}
  {{- end }}
  {{- /* `tpl` is slow in a large chart. */}}
  {{- if contains "{{" $text }}
    {{- $text = tpl $text $wait.context }}
  {{- end }}
  {{- if not (trim $text) }}
    {{- fail (printf "%s: it is empty. %s" $key (include "waitfor.valuesHint" $wait)) }}
  {{- end }}
  {{- $text }}
{{- end }}

{{- define "waitfor.valuesHint" }}
  {{- if hasKey . "passed" -}}
    Is a value unset? To share one between charts, put it under `global`
  {{- else -}}
    An entry of `jobs` does not see a parent chart's values: share one under `global`, or include "waitfor.job" in the parent
  {{- end }}
{{- end }}

{{/* (list WAIT WORD...). Kubernetes turns $$ back into $, and so expands nothing. */}}
{{- define "waitfor.addWords" }}
  {{- $wait := first . }}
  {{- range rest . }}
    {{- $_ := set $wait "args" (append $wait.args (replace "$" "$$" .)) }}
  {{- end }}
{{- end }}

{{/* (list WAIT KEY REFERENCE). Adds a variable for a secretKeyRef or configMapKeyRef, and prints its name. */}}
{{- define "waitfor.addReference" }}
  {{- $wait := index . 0 }}
  {{- $key := index . 1 }}
  {{- $reference := index . 2 }}
  {{- if not (and (kindIs "map" $reference) (eq (len $reference) 1) (pick $reference "secretKeyRef" "configMapKeyRef")) }}
    {{- fail (printf "%s: it must be a secretKeyRef or a configMapKeyRef" $key) }}
  {{- end }}
  {{- range $kind, $source := $reference }}
    {{- $sourceKey := required (printf "%s.%s: give key" $key $kind) $source.key }}
    {{- $sourceName := include "waitfor.render" (list $wait (printf "%s.%s.name" $key $kind) $source.name) }}
    {{- $name := printf "REF_%d_%s" (add1 (len $wait.env)) (regexReplaceAll "[^A-Z0-9]" (upper $sourceKey) "_") }}
    {{- $from := dict $kind (dict "name" $sourceName "key" $sourceKey) }}
    {{- $_ := set $wait "env" (append $wait.env (dict "name" $name "valueFrom" $from)) }}
    {{- $name }}
  {{- end }}
{{- end }}

{{/* env:NAME keeps the value out of the process list. Where waitfor does not read it, Kubernetes expands $(NAME). */}}
{{- define "waitfor.addValueFrom" }}
  {{- $name := include "waitfor.addReference" (list .wait .key .reference) }}
  {{- $_ := set .wait "args" (append .wait.args (printf (ternary "env:%s" "$(%s)" .readsEnv) $name)) }}
{{- end }}
