{{/*
The templates for a parent chart. Each takes a dict of:

  context  the parent's $
  name     the name of the Job or container
  chart    .Subcharts.ALIAS, only if the dependency has an alias

and of any key of a job or container. Such a key wins over `containers.NAME` and `defaults`.
*/}}

{{/* A Job with its RBAC. */}}
{{- define "waitfor.job" }}
  {{- $wait := dict "isJob" true }}
  {{- include "waitfor.readCall" (list $wait .) }}
  {{- if hasKey $wait.chart.Values.jobs .name }}
    {{- fail (printf "%s: it is also in %s.jobs, which renders a Job of that name" $wait.key $wait.chart.Chart.Name) }}
  {{- else if $wait.chart.Values.enabled }}
    {{- include "waitfor.plan" $wait }}
    {{- include "waitfor.jobObjects" $wait }}
  {{- end }}
{{- end }}

{{/* Items of `initContainers`: the install step if the wait has `runIn`, then the wait. */}}
{{- define "waitfor.container" }}
  {{- $wait := dict }}
  {{- include "waitfor.planContainer" (list $wait .) }}
  {{- if $wait.enabled }}
    {{- if $wait.values.runIn.image }}
      {{- include "waitfor.installStep" $wait }}{{ "\n" }}
    {{- end -}}
- name: {{ quote $wait.name }}
  {{- include "waitfor.containerFields" $wait | nindent 2 }}
  {{- end }}
{{- end }}

{{/* A container's Roles and bindings. Also takes the Pod's `serviceAccountName`, and may take `annotations`. */}}
{{- define "waitfor.rbac" }}
  {{- $wait := dict "serviceAccountName" (required "waitfor.rbac: give serviceAccountName" .serviceAccountName) }}
  {{- include "waitfor.planContainer" (list $wait .) }}
  {{- $_ := set $wait "rbacName" (printf "%s.%s.%s" .context.Release.Name .serviceAccountName .name) }}
  {{- if $wait.enabled }}
    {{- include "waitfor.roles" (dict "wait" $wait "annotations" .annotations) }}
  {{- end }}
{{- end }}

{{/* The item of `volumes` that holds the binary. It reads only `name`, as a Pod's volumes are often written far from its containers. */}}
{{- define "waitfor.volume" }}
  {{- $name := required "waitfor.volume: give name" .name -}}
- name: {{ include "waitfor.volumeName" (dict "key" (print "containers." $name) "name" $name) | quote }}
  emptyDir: {}
{{- end }}

{{/* The next four put the wait before `command`, in the application's own container. */}}

{{/* The item of `initContainers` that installs the binary. */}}
{{- define "waitfor.install" }}
  {{- $wait := dict }}
  {{- include "waitfor.planCommand" (list $wait .) }}
  {{- if $wait.enabled }}
    {{- include "waitfor.installStep" $wait }}
  {{- end }}
{{- end }}

{{/* The items of the container's `command`. */}}
{{- define "waitfor.command" }}
  {{- $wait := dict }}
  {{- include "waitfor.planCommand" (list $wait .) }}
  {{- if $wait.enabled }}
    {{- toYaml (concat (list "/.waitfor/waitfor") $wait.args (list "--") (toStrings .command)) }}
  {{- else }}
    {{- toYaml (toStrings .command) }}
  {{- end }}
{{- end }}

{{/* Items of the container's `env`. */}}
{{- define "waitfor.env" }}
  {{- $wait := dict }}
  {{- include "waitfor.planCommand" (list $wait .) }}
  {{- if $wait.enabled }}
    {{- include "waitfor.variables" $wait }}
  {{- end }}
{{- end }}

{{/* Items of the container's `volumeMounts`. */}}
{{- define "waitfor.volumeMounts" }}
  {{- $wait := dict }}
  {{- include "waitfor.planCommand" (list $wait .) }}
  {{- if $wait.enabled }}
    {{- tpl (include "waitfor.mountsWithBinary" $wait) .context }}
  {{- end }}
{{- end }}

{{/* For a parent's NOTES.txt, since Helm shows no notes of a dependency. Takes only `context` and `chart`. */}}
{{- define "waitfor.notes" }}
  {{- include "waitfor.warnings" (.chart | default .context.Subcharts.waitfor | required "waitfor has an alias: also give \"chart\" .Subcharts.ALIAS") }}
{{- end }}
