{{- define "waitfor.metadata" -}}
metadata:
  name: {{ quote .name }}
  {{- with .namespace }}
  namespace: {{ quote . }}
  {{- end }}
  labels: {{- include "waitfor.labels" (list .wait .wait.values.labels .labels) | nindent 4 }}
  {{- with .annotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
{{- end }}

{{/* (list WAIT LABELS...). The user's labels, over the chart's. */}}
{{- define "waitfor.labels" }}
  {{- $wait := first . }}
  {{- $release := $wait.context.Release }}
  {{- $own := dict "app.kubernetes.io/name" "waitfor" "app.kubernetes.io/instance" $release.Name "app.kubernetes.io/component" $wait.name }}
  {{- range rest . | compact }}
    {{- $own = mergeOverwrite $own . }}
  {{- end }}
  {{- toYaml $own }}
{{- end }}

{{/* A hook is deleted only to be run again, so a failed one keeps its log. */}}
{{- define "waitfor.hookAnnotations" }}
  {{- if hasPrefix "helm-" .hook }}
    {{- $phase := trimPrefix "helm-" .hook }}
helm.sh/hook: {{ $phase }}-install,{{ $phase }}-upgrade
helm.sh/hook-delete-policy: before-hook-creation
helm.sh/hook-weight: {{ int .wave | quote }}
  {{- else }}
argocd.argoproj.io/sync-wave: {{ int .wave | quote }}
    {{- if ne .hook "none" }}
argocd.argoproj.io/hook: {{ .hook }}
argocd.argoproj.io/hook-delete-policy: BeforeHookCreation
    {{- end }}
  {{- end }}
{{- end }}

{{/*
A Job's RBAC is a wave earlier, so that a Role which cannot be created stops the sync before the Job
starts. Argo CD never prunes a hook, so it is deleted on success.
*/}}
{{- define "waitfor.accessAnnotations" }}
  {{- $wave := sub (int .wave) 1 | quote }}
  {{- if eq .hook "helm-pre" }}
    {{- /* Helm's default policy is before-hook-creation. Written out, it would apply under Argo CD too. */}}
helm.sh/hook: pre-install,pre-upgrade
helm.sh/hook-weight: {{ $wave }}
argocd.argoproj.io/hook-delete-policy: HookSucceeded
  {{- else if eq .hook "none" }}
argocd.argoproj.io/sync-wave: {{ $wave }}
  {{- else if ne .hook "helm-post" }}
argocd.argoproj.io/hook: {{ .hook }}
argocd.argoproj.io/sync-wave: {{ $wave }}
argocd.argoproj.io/hook-delete-policy: HookSucceeded
  {{- end }}
{{- end }}
