{{/* All of a container but its name. */}}
{{- define "waitfor.containerFields" }}
  {{- $fields := pick .values "envFrom" "resources" "securityContext" "volumeMounts" }}
  {{- if .values.runIn.image }}
    {{- $_ := set $fields "volumeMounts" (include "waitfor.mountsWithBinary" . | fromYamlArray) }}
    {{- include "waitfor.runInFields" . }}
  {{- else }}
    {{- include "waitfor.checkPrograms" . -}}
image: {{ include "waitfor.image" .chart | quote }}
imagePullPolicy: {{ .chart.Values.image.pullPolicy }}
  {{- end }}
args:
  {{- range .args }}
  - {{ quote . }}
  {{- end }}
{{- with include "waitfor.variables" . }}
env: {{- nindent 2 . }}
{{- end }}
terminationMessagePolicy: FallbackToLogsOnError
{{- include "waitfor.fields" (list . $fields) }}
{{- end }}

{{/* (list WAIT FIELDS). Those of Kubernetes' own fields that are set, through `tpl`. */}}
{{- define "waitfor.fields" }}
  {{- $wait := first . }}
  {{- range $key, $value := last . }}
    {{- if $value }}
{{ tpl (toYaml (dict $key $value)) $wait.context }}
    {{- end }}
  {{- end }}
{{- end }}

{{/* The items of `env`, or nothing. */}}
{{- define "waitfor.variables" }}
  {{- $env := .env }}
  {{- /* A parent has rendered what it passes, and an application's variable may hold braces of its own. */}}
  {{- if (.passed).env }}
    {{- $env = concat $env .passed.env }}
  {{- else if .values.env }}
    {{- $env = concat $env (tpl (toYaml .values.env) .context | fromYamlArray) }}
  {{- end }}
  {{- if or .values.events .values.notify.url }}
    {{- $fields := dict "POD_NAME" "name" "POD_NAMESPACE" "namespace" "POD_UID" "uid" }}
    {{- /* Server-side apply refuses a variable that is listed twice. */}}
    {{- range $env }}
      {{- $_ := unset $fields .name }}
    {{- end }}
    {{- range $name, $field := $fields }}
      {{- $env = append $env (dict "name" $name "valueFrom" (dict "fieldRef" (dict "fieldPath" (print "metadata." $field)))) }}
    {{- end }}
  {{- end }}
  {{- with $env }}
    {{- toYaml . }}
  {{- end }}
{{- end }}

{{/* Takes this chart's context. */}}
{{- define "waitfor.image" }}
  {{- $image := .Values.image }}
  {{- $registry := (.Values.global).imageRegistry }}
  {{- if and $registry (eq $image.repository "localhost/waitfor") }}
    {{- trimSuffix "/" $registry }}/waitfor
  {{- else }}
    {{- $image.repository }}
  {{- end }}
  {{- if $image.digest -}}
    @{{ $image.digest }}
  {{- else -}}
    :{{ include "waitfor.text" ($image.tag | default .Chart.AppVersion) }}
  {{- end }}
{{- end }}

{{/* An image of another name may be the user's own, with more programs than /waitfor. */}}
{{- define "waitfor.checkPrograms" }}
  {{- if and .needsProgram (not .values.volumeMounts) (eq (base .chart.Values.image.repository) "waitfor") }}
    {{- fail (printf "%s: waitfor's image has no other program. Set runIn.image to an image that has this one, or mount it with volumeMounts" .needsProgram) }}
  {{- end }}
{{- end }}
