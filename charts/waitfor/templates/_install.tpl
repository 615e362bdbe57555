{{/* Running in another image: an initContainer copies the binary to a volume, which that image mounts. */}}

{{- define "waitfor.installStep" -}}
- name: {{ include "waitfor.volumeName" . | quote }}
  image: {{ include "waitfor.image" .chart | quote }}
  imagePullPolicy: {{ .chart.Values.image.pullPolicy }}
  args: [install, /.waitfor]
  terminationMessagePolicy: FallbackToLogsOnError
  volumeMounts:
    - name: {{ include "waitfor.volumeName" . | quote }}
      mountPath: /.waitfor
  {{- include "waitfor.fields" (list . (pick .values "resources" "securityContext")) | replace "\n" "\n  " }}
{{- end }}

{{/* Also the install step's name. Each wait has its own, so that a Pod can hold several. */}}
{{- define "waitfor.volumeName" }}
  {{- include "waitfor.checkName" (dict "key" .key "name" .name "limit" 55) -}}
  {{ .name }}-waitfor
{{- end }}

{{- define "waitfor.mountsWithBinary" }}
  {{- $mount := dict "name" (include "waitfor.volumeName" .) "mountPath" "/.waitfor" "readOnly" true }}
  {{- toYaml (append (.values.volumeMounts | default list) $mount) }}
{{- end }}

{{- define "waitfor.runInFields" }}
  {{- $key := print .key ".runIn.image" }}
  {{- $image := include "waitfor.render" (list . $key .values.runIn.image) }}
  {{- if regexMatch "^[/:@]|[/:@]$|/[/:@]|\\s" $image }}
    {{- fail (printf "%s: %q is not the name of an image. %s" $key $image (include "waitfor.valuesHint" .)) }}
  {{- end -}}
image: {{ quote $image }}
{{- with .values.runIn.pullPolicy }}
imagePullPolicy: {{ . }}
{{- end }}
command: [/.waitfor/waitfor]
{{- end }}
