{{/* All that a planned job renders. */}}
{{- define "waitfor.jobObjects" }}
  {{- if .enabled }}
    {{- $prefix := print .context.Release.Name "-" }}
    {{- $_ := set . "rbacName" (print $prefix (trimPrefix $prefix .name)) }}
    {{- if ne .values.hook "none" }}
      {{- include "waitfor.firstHook" . }}
    {{- end }}
    {{- include "waitfor.jobAccess" . }}
    {{- include "waitfor.workload" . }}
  {{- end }}
{{- end }}

{{/*
If the first step of a sync is to delete an old hook, Argo CD before 3.6 takes over the last sync's
results, and so skips the gate. This empty ConfigMap is the first step instead. To Helm it is an
ordinary object. Each Job has its own, as Jobs that a parent includes do not know of each other.
*/}}
{{- define "waitfor.firstHook" }}
  {{- $annotations := dict
    "argocd.argoproj.io/hook" "PreSync"
    "argocd.argoproj.io/sync-wave" (min -1000 (sub (int .values.wave) 1) | toString)
    "argocd.argoproj.io/hook-delete-policy" "HookSucceeded"
  }}
---
apiVersion: v1
kind: ConfigMap
{{ include "waitfor.metadata" (dict "wait" . "name" (print .rbacName ".first-hook") "namespace" .context.Release.Namespace "annotations" $annotations) }}
{{- end }}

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

{{- define "waitfor.podSpec" }}
  {{- $fields := pick .values "nodeSelector" "tolerations" "affinity" "priorityClassName" "volumes" }}
  {{- $_ := set $fields "imagePullSecrets" (include "waitfor.pullSecrets" . | fromJsonArray) }}
  {{- if .values.runIn.image }}
    {{- $volume := dict "name" (include "waitfor.volumeName" .) "emptyDir" dict }}
    {{- $_ := set $fields "volumes" (append (.values.volumes | default list) $volume) }}
  {{- end -}}
restartPolicy: Never
enableServiceLinks: false
automountServiceAccountToken: {{ not (empty .rules) }}
{{- with .serviceAccountName }}
serviceAccountName: {{ quote . }}
{{- end }}
{{- with .values.podSecurityContext }}
securityContext: {{- toYaml . | nindent 2 }}
{{- end }}
{{- include "waitfor.fields" (list . $fields) }}
{{- if .values.runIn.image }}
initContainers: {{- include "waitfor.installStep" . | nindent 2 }}
{{- end }}
containers:
  - name: waitfor
    {{- include "waitfor.containerFields" . | nindent 4 }}
{{- end }}

{{/* The job's own and global.imagePullSecrets, as JSON. Charts write the latter as names or as maps. */}}
{{- define "waitfor.pullSecrets" }}
  {{- $secrets := .values.imagePullSecrets | default list }}
  {{- $global := (.chart.Values.global).imagePullSecrets }}
  {{- range ternary $global (list $global) (kindIs "slice" $global) | compact }}
    {{- $secrets = append $secrets (ternary . (dict "name" .) (kindIs "map" .)) }}
  {{- end }}
  {{- toJson (uniq $secrets) }}
{{- end }}
