{{/* A Job, or the bare Pod that `kind: Pod` puts in its place. */}}
{{- define "waitfor.workload" }}
  {{- $isPod := eq .values.kind "Pod" }}
  {{- $spec := include (ternary "waitfor.barePodSpec" "waitfor.jobSpec" $isPod) . }}
  {{- $name := .name }}
  {{- /* Neither can be changed, and nothing deletes a plain one first: a new spec needs a new name. */}}
  {{- if eq .values.hook "none" }}
    {{- include "waitfor.checkName" (dict "key" .key "name" $name "limit" 54) }}
    {{- $name = printf "%s-%s" $name (sha256sum $spec | trunc 8) }}
  {{- end }}
  {{- $annotations := include "waitfor.hookAnnotations" .values | fromYaml }}
  {{- range $field := ternary (list "annotations" "podAnnotations") (list "annotations") $isPod }}
    {{- range $key, $value := get $.values $field | default dict }}
      {{- if has $key (list "argocd.argoproj.io/hook" "argocd.argoproj.io/sync-wave" "helm.sh/hook" "helm.sh/hook-weight") }}
        {{- fail (printf "%s.%s: %s is not allowed here: set hook and wave, so that the RBAC comes first" $.key $field $key) }}
      {{- end }}
      {{- $_ := set $annotations $key $value }}
    {{- end }}
  {{- end }}
---
apiVersion: {{ ternary "v1" "batch/v1" $isPod }}
kind: {{ ternary "Pod" "Job" $isPod }}
{{ include "waitfor.metadata" (dict "wait" . "name" $name "namespace" .context.Release.Namespace "labels" (and $isPod .values.podLabels) "annotations" $annotations) }}
spec: {{- $spec | nindent 2 }}
{{- end }}

{{/* In seconds, or nothing if the wait has no timeout. */}}
{{- define "waitfor.deadline" }}
  {{- with include "waitfor.seconds" (include "waitfor.timeout" .) | int64 }}
    {{- add . (include "waitfor.seconds" $.values.deadlineMargin) }}
  {{- end }}
{{- end }}

{{- define "waitfor.barePodSpec" }}
{{- include "waitfor.podSpec" . }}
{{- with include "waitfor.deadline" . }}
activeDeadlineSeconds: {{ . }}
{{- end }}
{{- end }}

{{- define "waitfor.jobSpec" -}}
backoffLimit: 0
{{- with include "waitfor.deadline" . }}
activeDeadlineSeconds: {{ . }}
{{- end }}
{{- /* A drained node is not a failure. FailJob puts the exit code in the Job's condition. */}}
podFailurePolicy:
  rules:
    - action: Ignore
      onPodConditions:
        - type: DisruptionTarget
          status: "True"
    - action: FailJob
      onExitCodes:
        containerName: waitfor
        operator: NotIn
        values: [0]
template:
  metadata:
    labels: {{- include "waitfor.labels" (list . .values.podLabels) | nindent 6 }}
    {{- with .values.podAnnotations }}
    annotations: {{- toYaml . | nindent 6 }}
    {{- end }}
  spec: {{- include "waitfor.podSpec" . | nindent 4 }}
{{- end }}

{{- define "waitfor.podSpec" -}}
restartPolicy: Never
enableServiceLinks: false
automountServiceAccountToken: {{ not (empty .rules) }}
{{- with .serviceAccountName }}
serviceAccountName: {{ quote . }}
{{- end }}
{{- with .values.podSecurityContext }}
securityContext: {{- toYaml . | nindent 2 }}
{{- end }}
{{- range $key, $value := pick .values "imagePullSecrets" "nodeSelector" "tolerations" "affinity" "priorityClassName" "volumes" }}
  {{- if $value }}
{{ tpl (toYaml (dict $key $value)) $.context }}
  {{- end }}
{{- end }}
containers:
  - name: waitfor
    {{- include "waitfor.containerFields" . | nindent 4 }}
{{- end }}
